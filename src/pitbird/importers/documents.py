"""The source's YAML files, which may hold several documents."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pitbird.decoding import decoded
from pitbird.errors import InputError
from pitbird.schema.document import Document, read_bytes

_DOCUMENT_START = re.compile(r"^(?=---(?:\s|$))", re.MULTILINE)
# With a no-break space beside it, a key is another key, or a part of a text. YAML finds nothing wrong with that.
_KEY_WITH_SPACES = re.compile(r"(?:^[ \xa0-]*|\{[ \xa0]*)([a-z][a-z0-9_-]*)\xa0*:\xa0*", re.MULTILINE)


def text_of(file: Path) -> str:
    try:
        return decoded(read_bytes(file))
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text; save it as UTF-8.", code="invalid_file") from None


def parsed(file: Path, text: str | None = None) -> Any:
    document = Document(file, content=None if text is None else text.encode(errors="replace"))
    document.raise_problems()
    return document.data


def documents_in(file: Path, text: str) -> Iterator[Any]:
    for key in _KEY_WITH_SPACES.finditer(text) if "\xa0" in text else ():
        if "\xa0" in key[0]:
            line = text.count("\n", 0, key.start()) + 1
            message = f"{file}:{line}: the key {key[1]!r} has a no-break space; use plain spaces."
            raise InputError(message, code="invalid_file")
    lines_before = 0
    for part in _DOCUMENT_START.split(text):
        try:
            data = parsed(file, part)
        except InputError:
            data = parsed(file, "\n" * lines_before + part)  # Fails again, with the file's line.
        yield data
        lines_before += part.count("\n")
