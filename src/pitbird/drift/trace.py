"""All that is kept of a run. No field can hold text: only hashes, counts, host names, timings and booleans."""

from hashlib import sha256
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Host = Annotated[str, Field(pattern=r"^[a-z0-9_.:*-]{1,255}$")]
"""`*` is where a secret was masked."""
Number = tuple[PositiveInt, ...]
"""(3,) is step 3, and (4, 1) the first step of the optional group 4."""


def digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()


def step_label(number: Number) -> str:
    return "step " + ".".join(map(str, number))


class Closed(BaseModel):
    # An error must not repeat what was refused, which may be just the text that has no place here.
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class Counts(Closed):
    fields: NonNegativeInt = 0
    required_fields: NonNegativeInt = 0
    buttons: NonNegativeInt = 0
    links: NonNegativeInt = 0
    landmarks: NonNegativeInt = 0


class Page(Closed):
    structures: tuple[Digest, ...]
    """Its forms, controls and landmarks: as they are, with repeated rows as one, and without repeated rows."""
    less_a_card: tuple[Digest, ...] = ()
    """The same without one part, for each that may be a list's only card. It may come or go, but not change."""
    form: Digest
    """Its fields alone."""
    counts: Counts

    def resembles(self, other: "Page") -> bool:
        pairs = ((self, other), (other, self))
        return any(set(one.structures) & {*another.structures, *another.less_a_card} for one, another in pairs)


class Element(Closed):
    role: Digest
    name: Digest | None = None
    """Absent where the name is the page's copy, or the user's own data."""
    place: Digest
    """Its role, input type and position among its form's like elements."""
    healed: bool = False
    """Whether it was found by `place`, because the target as written matched nothing."""


class Visit(Closed):
    """What a step met."""

    number: Number
    """Empty for the outcomes."""
    documents: NonNegativeInt
    """How many pages had been loaded by then."""
    page: Page | None = None
    element: Element | None = None


class Trace(Closed):
    definition: Digest
    """Of the flow's steps and outcomes, without any typed value."""
    passed: bool
    hosts: tuple[Host, ...]
    visits: tuple[Visit, ...]
    """In a failed run, the last is where it stopped."""
    waited_ms: NonNegativeInt
    """Time spent waiting for the app, without the browser's own work."""
