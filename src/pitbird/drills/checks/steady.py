"""What of an answer may be repeated in a suggestion.

Two samples would not show that a date or a version changes, nor that a name is a person's. So no free text is ever
taken: only words from the lists here, and names that read like a programmer's.
"""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from pitbird.references import REFERENCE


def words_in(text: str) -> frozenset[str]:
    return frozenset(text.split())


HEALTHY = words_in(
    "ok up healthy pass passed passing green ready alive live running operational success connected available pong "
    "serving"
)
_PAGE_WORDS = HEALTHY | words_in(
    "about account accounts add admin all api app application articles billing blog browse calendar cart catalog "
    "catalogue checkout console contact container content create customers dashboard docs documentation download edit "
    "explore export features files footer header hello help home in inbox index invoice invoices issues items list log "
    "login main menu messages my nav navigation new news order orders out overview page portal pricing products "
    "profile projects register reports repositories results root save search settings shop sidebar sign status store "
    "support systems table tasks tickets to users welcome wrapper your"
)
_SHORTEST_PHRASE = 4
_WORD = r"(?=[a-z]{0,4}[aeiouy]|[a-z]{1,3}(?![a-z]))[a-z]{1,14}"
_NAME = re.compile(rf"[A-Z]?{_WORD}(?:(?:[A-Z]|[_-]){_WORD}){{0,3}}")
_HEADING = re.compile(r"<(?:h1|title)\b[^<>]{0,200}>([^<>]{1,200})<", re.IGNORECASE)
_ID = re.compile(r"""(?<=\s)id=["']([a-z_-]{3,30})["']""")
_BETWEEN_PARTS = re.compile(r"[|·\u2013—,!()]| - |(?<=Welcome) ")
_STRUCTURE = ("<main", "<nav", "<form", "<footer")


def is_name(text: str) -> bool:
    """Such as `db`, `queue_depth` or `lastRun`, and not an id, an address, a date or a token."""
    return bool(_NAME.fullmatch(text))


def is_plain_address(address: str) -> bool:
    """Whether a URL or a path has no user and no query, and only names, versions and references in its path."""
    parts = urlsplit(REFERENCE.sub("name", address))
    pieces = filter(None, re.split("[/.]", parts.path))
    return not (parts.query or "@" in parts.netloc) and all(is_name(p) or re.fullmatch(r"v\d", p) for p in pieces)


def is_common_phrase(text: str) -> bool:
    return len(text) >= _SHORTEST_PHRASE and set(re.split("[ _-]", text.lower())) <= _PAGE_WORDS


def outline_of(path: str) -> str:
    """A path that an app chose, which may name a person, with only its common words left."""
    return "/".join(piece if not piece or piece in _PAGE_WORDS else "…" for piece in path.split("/"))


def marks_in(page: str) -> Iterator[str]:
    """Parts of a page that an error page would lack, the most telling first."""
    for heading in reversed(_HEADING.findall(page)[:2]):
        # Whole parts only: common words inside a headline, or after a count, go when that does.
        parts = (part.strip() for part in _BETWEEN_PARTS.split(heading))
        if phrase := max(filter(is_common_phrase, parts), key=len, default=None):
            yield phrase
    yield from [found[0] for found in _ID.finditer(page) if is_common_phrase(found[1])][:3]
    yield from (tag for tag in _STRUCTURE if tag in page)
