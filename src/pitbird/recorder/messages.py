"""What the scripts in a page report."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, Field, TypeAdapter

TargetData = dict[str, Any]


class Fingerprint(NamedTuple):
    length: int
    checksum: int


class Step(BaseModel):
    """Sent again, with the same id, for each keystroke in a field."""

    type: Literal["step"] = "step"
    id: str = ""
    document: str = ""
    origin: str = ""
    action: Literal["goto", "fill", "totp", "click", "select", "check", "press"]
    targets: list[TargetData] = []
    """The most readable first."""
    rank: int = 1
    """Which of the first target's matches in its document it is."""
    value: str | None = None
    """None for a secret. For `goto`, the address."""
    secret: Literal["password", "code", "secret"] | None = None
    fingerprint: Fingerprint | None = None
    form: str = ""
    key: str | None = None
    checked: bool = True

    def is_on_the_element_of(self, other: "Step") -> bool:
        return self.document == other.document and self.is_named_like(other)

    def is_named_like(self, other: "Step") -> bool:
        return self.origin == other.origin and any(target in other.targets for target in self.targets)


class Undo(BaseModel):
    type: Literal["undo"]
    id: str


class Sight(BaseModel):
    kind: Literal["title", "heading", "sign_out", "status", "test_id", "path", "control", "text"]
    key: str
    """Its words, as the finder compares them."""
    condition: TargetData


class View(BaseModel):
    """What one document shows."""

    type: Literal["view"]
    origin: str
    path: str
    is_error: bool
    is_rejecting: bool
    asks_for_code: bool
    forms: list[str]
    """Those that ask for a secret."""
    sights: list[Sight]


class Move(BaseModel):
    """The page is leaving of its own accord, or the person went elsewhere within it."""

    type: Literal["leaving", "goto"]
    url: str


class Arrival(BaseModel):
    type: Literal["arrival"]
    url: str
    has_referrer: bool
    is_revisit: bool


class Upload(BaseModel):
    type: Literal["upload"]


Message = Step | Undo | View | Move | Arrival | Upload
MESSAGE: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="type")])
