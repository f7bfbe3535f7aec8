"""The one rule for tags: which spellings are the same tag, and its colour."""

import re
import unicodedata
from typing import Annotated
from zlib import crc32

from pydantic import AfterValidator, Field

from pitbird.fields import Model, Text

_PALETTE = ("#2563eb", "#0f766e", "#15803d", "#a16207", "#c2410c", "#be185d", "#7e22ce", "#475569")


def tag_id(text: str) -> str:
    """Letter case, Unicode form and spacing make no other tag."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    return " ".join(folded.split())


def _long_form(color: str) -> str:
    if not (match := re.fullmatch("#?((?:[0-9a-f]{3}){1,2})", color.strip().lower())):
        raise ValueError('expected a colour such as "#2563eb"')
    return "#" + (match[1] if len(match[1]) == 6 else "".join(digit * 2 for digit in match[1]))


class Tag(Model):
    """How a tag is shown. A tag needs no entry to be used."""

    name: Annotated[Text, Field(max_length=200)] | None = None
    """For people."""
    color: Annotated[str, AfterValidator(_long_form)] | None = None
    """Such as `"#2563eb"`. If absent, it follows from the tag."""


def color_of(tag: str, chosen: str | None) -> str:
    return chosen or _PALETTE[crc32(tag_id(tag).encode()) % len(_PALETTE)]


def _without_twins(tags: dict[str, Tag]) -> dict[str, Tag]:
    first_spelled: dict[str, str] = {}
    for tag in tags:
        if (first := first_spelled.setdefault(tag_id(tag), tag)) != tag:
            raise ValueError(f"{first!r} and {tag!r} are the same tag")
    return tags


Tags = Annotated[dict[Text, Tag], AfterValidator(_without_twins)]
