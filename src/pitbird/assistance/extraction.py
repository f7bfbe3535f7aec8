"""The text of a document. A child process with limits, since a small file can take a parser any time and memory."""

import json
import re
import resource
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from pitbird.decoding import decoded
from pitbird.errors import InputError

_MOST_CPU_S = 20
_MOST_MEMORY = 512 * 2**20
_MOST_PAGES, _MOST_PARTS, _LARGEST_UNPACKED = 500, 5000, 50_000_000
_KINDS = "pitbird reads text, Markdown, PDF and docx"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def text_in(content: bytes, longest: int) -> str:
    """By its content, whatever its name. A longer text is refused, since a part would pass for the whole."""
    read = _of_pdf if content.lstrip().startswith(b"%PDF-") else _of_docx if content.startswith(b"PK\3\4") else _of_text
    text = ""
    for part in read(content):
        text = (text + "\n" + re.sub(r"\r\n?", "\n", part)).strip()
        if len(text) > longest:
            raise InputError(f"has more than the {longest:,} characters that the model may get. Split it")
    if not text:
        is_scan = read is _of_pdf
        raise InputError("has no text, and may be a scan. Run OCR on it first" if is_scan else "has no text")
    return text.encode(errors="replace").decode()


def _of_text(content: bytes) -> Iterator[str]:
    if content.startswith(_OLD_OFFICE):
        raise InputError("is an old Word file, or has a password. Save it as a plain docx")
    try:
        text = decoded(content)
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise InputError(f"is not UTF-8 text. {_KINDS}")
    yield text


def _of_pdf(content: bytes) -> Iterator[str]:
    from pypdf import PdfReader

    reader = PdfReader(BytesIO(content))
    if reader.is_encrypted and not reader.decrypt(""):
        raise InputError("has a password. Save it without one")
    if len(reader.pages) > _MOST_PAGES:
        raise InputError(f"has more than {_MOST_PAGES} pages. Split it")
    return (page.extract_text() for page in reader.pages)


def _of_docx(content: bytes) -> Iterator[str]:
    import docx

    parts = ZipFile(BytesIO(content)).infolist()
    if len(parts) > _MOST_PARTS or sum(part.file_size for part in parts) > _LARGEST_UNPACKED:
        raise InputError(f"unpacks to more than 50 MB or {_MOST_PARTS:,} parts")
    if not any(part.filename.startswith("word/") for part in parts):
        raise InputError(f"is an archive, but no docx. {_KINDS}")
    # Every paragraph, so those of tables and content controls too.
    return (_of_runs(one.xpath(".//w:r")) for one in docx.Document(BytesIO(content)).element.xpath("//w:p"))


def _of_runs(runs: Iterable[Any]) -> str:
    """With tracked insertions, and without tracked deletions."""
    return "".join(run.text for run in runs)


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (_MOST_CPU_S, _MOST_CPU_S))
    with suppress(ValueError):  # macOS refuses it.
        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY, _MOST_MEMORY))
    try:
        answer = {"text": text_in(sys.stdin.buffer.read(), int(sys.argv[1]))}
    except InputError as error:
        answer = {"refusal": error.message}
    print(json.dumps(answer))


if __name__ == "__main__":
    main()
