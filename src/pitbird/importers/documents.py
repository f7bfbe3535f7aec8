"""The source's YAML files, which may hold several documents."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pitbird.errors import InputError
from pitbird.schema.document import Document, encoding_of, read_bytes

_DOCUMENT_START = re.compile(r"^(?=---(?:\s|$))", re.MULTILINE)


def text_of(file: Path) -> str:
    content = read_bytes(file)
    try:
        return content.decode(encoding_of(content))
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text; save it as UTF-8.", code="invalid_file") from None


def parsed(file: Path, text: str | None = None) -> Any:
    document = Document(file, content=None if text is None else text.encode(errors="replace"))
    document.raise_problems()
    return document.data


def documents_in(file: Path, text: str) -> Iterator[Any]:
    lines_before = 0
    for part in _DOCUMENT_START.split(text):
        try:
            data = parsed(file, part)
        except InputError:
            data = parsed(file, "\n" * lines_before + part)  # Fails again, with the file's line.
        yield data
        lines_before += part.count("\n")
