"""One look at every frame of every open page. It holds the page's own words, and so is never stored or shown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from playwright.async_api import Frame

from pitbird.browser.query import Query
from pitbird.drift.trace import Counts, Page, digest


@dataclass(frozen=True, slots=True)
class Match:
    frame: Frame
    document: str
    origin: str
    id: int
    role: str
    name: str
    is_named_by_copy: bool
    place: str
    position: int
    is_field: bool
    is_password: bool
    is_message: bool
    is_enabled: bool
    is_empty: bool
    is_ticked: bool
    is_only_submit: bool
    was_used: bool
    form_was_typed_into: bool
    form_lacks_a_value: bool

    @property
    def key(self) -> list[str | int]:
        return [self.document, self.id]


@dataclass(frozen=True, slots=True)
class Wording:
    rejections: int = 0
    wrong_codes: int = 0
    outages: int = 0
    length: int = 0


@dataclass(frozen=True, slots=True)
class View:
    queries: Sequence[Query | None]
    answers: dict[Frame, Any]
    """Of the visible frames that answered; the newest page's come first."""
    own: tuple[Frame, ...]
    """Those that are the app's, rather than an advertiser's or a chat's."""
    addresses: tuple[str, ...]
    is_whole: bool
    """Whether every page answered, and none is still being parsed."""

    def matches(self, query: Query) -> list[Match]:
        """In the newest page that has any."""
        at, nth = self.queries.index(query), query.target.get("nth")
        found = [self._match(frame, one) for frame, said in self.answers.items() for one in said["matches"][at] or ()]
        found = [match for match in found if match.frame.page is found[0].frame.page]
        return found[nth - 1 : nth] if nth else found

    def bad_selector(self) -> str | None:
        answered = (zip(self.queries, said["matches"], strict=True) for said in self.answers.values())
        return next(
            (query.target["css"] for pairs in answered for query, found in pairs if query and found is None), None
        )

    def candidates(self) -> list[Match]:
        return [self._match(frame, one) for frame in self.own for one in self.answers[frame]["candidates"]]

    def fields_of(self, frame: Frame) -> list[str]:
        return list(self.answers[frame]["structure"]["fields"])

    def shows(self, fields: list[str]) -> bool:
        return any(self.fields_of(frame) == fields for frame in self.answers)

    def wording(self) -> Wording:
        said = [wording for frame in self.own if (wording := self.answers[frame]["wording"])]
        return Wording(*(sum(one[key] for one in said) for key in ("rejections", "wrong_codes", "outages", "length")))

    def page(self, around: Frame | None = None) -> Page | None:
        """The structure of the page that holds this frame, or of the newest."""
        if not self.own:
            return None
        shown = (around or self.own[0]).page
        frames = [frame for frame in self.answers if frame.page is shown and (frame in self.own or frame is around)]
        parts = sorted((self.answers[frame]["structure"] for frame in frames), key=lambda part: part["variants"][-1])
        fields = [field for part in parts for field in part["fields"]]
        variants = list(zip(*(part["variants"] for part in parts), strict=True))
        less_a_card = (
            sorted([*variants[-1][:at], rest, *variants[-1][at + 1 :]])
            for at, part in enumerate(parts)
            for rest in part["less_a_card"]
        )
        counts = {key: sum(part[key] for part in parts) for key in ("buttons", "links", "landmarks")}
        return Page(
            structures=_digests(variants),
            less_a_card=_digests(less_a_card),
            form=digest(",".join(fields)),
            counts=Counts(fields=len(fields), required_fields=sum(one.endswith("!") for one in fields), **counts),
        )

    @property
    def is_working(self) -> bool:
        return any(self.answers[frame]["is_working"] or self.answers[frame]["is_parsing"] for frame in self.own)

    @property
    def is_blank(self) -> bool:
        return all(said["is_blank"] for said in self.answers.values())

    def shape(self) -> list[Any]:
        """Differs between two looks if another document came, or the structure changed."""
        return [
            (self.answers[frame]["document"], self.answers[frame]["structure"]["variants"][-1]) for frame in self.own
        ]

    def found(self) -> list[Any]:
        """Differs between two looks for the same queries if they found other elements."""
        matches = [one for said in self.answers.values() for found in said["matches"] for one in found or ()]
        submits = [one["name"] for said in self.answers.values() for one in said["candidates"] if one["is_only_submit"]]
        return [*((one["id"], one["is_enabled"]) for one in matches), *submits]

    def _match(self, frame: Frame, described: dict[str, Any]) -> Match:
        return Match(frame, self.answers[frame]["document"], self.answers[frame]["origin"], **described)


def _digests(pages: Iterable[Sequence[str]]) -> tuple[str, ...]:
    """Each page is its frames' structures."""
    return tuple(dict.fromkeys(digest("|".join(filter(None, frames))) for frames in pages))
