"""Server-sent events, as the HTML standard spells them."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

# A CR at the end of a chunk may be half of a CRLF.
_LINE_END = re.compile(rb"\r\n|\n|\r(?!\Z)")


class StreamEvent(NamedTuple):
    id: str | None
    type: str
    data: Any


class EventReader:
    """One for all connections of a stream, as it knows where to go on."""

    def __init__(self, last_id: str | None) -> None:
        self.last_id = last_id

    def read(self, chunks: Iterable[bytes]) -> Iterator[StreamEvent]:
        """An event that the end cuts short is dropped, and comes again. Raises ValueError for data that is no JSON."""
        fields: dict[str, list[str]] = {}
        for line in _lines(chunks):
            if line:
                name, _, value = line.partition(":")
                fields.setdefault(name, []).append(value.removeprefix(" "))
                continue
            if "id" in fields and fields["id"][-1].isprintable():
                self.last_id = fields["id"][-1]
            if "data" in fields:
                data = json.loads("\n".join(fields["data"]))
                yield StreamEvent(self.last_id, fields.get("event", ["message"])[-1], data)
            fields = {}


def _lines(chunks: Iterable[bytes]) -> Iterator[str]:
    rest = b""
    for chunk in chunks:
        *lines, rest = _LINE_END.split(rest + chunk)
        yield from (line.decode(errors="replace") for line in lines)
