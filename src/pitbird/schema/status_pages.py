"""Status pages: monitors, grouped for an audience. They are for a server."""

from base64 import b64decode, b64encode
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Discriminator, Field, Tag, ValidationInfo

from pitbird.checks.served import check_schedule
from pitbird.egress.urls import parse_host
from pitbird.fields import Model, Text, Texts, find_file

MAX_LOGO_SIZE = 100_000
# What a server takes.
MOST_COMPONENTS, MOST_MONITORS = 100, 1000
LONGEST_NAME, LONGEST_DESCRIPTION = 200, 1000

_LONGEST_DOMAIN = 230  # With room for the label of its challenge.


class Image(NamedTuple):
    media_type: str
    content: bytes

    @classmethod
    def of(cls, content: bytes) -> "Image":
        """By its first bytes, whatever it is called. Raises ValueError."""
        if len(content) > MAX_LOGO_SIZE:
            raise ValueError("is larger than 100 KB")
        if content.startswith(b"\x89PNG\r\n\x1a\n"):
            return cls("image/png", content)
        if content.startswith(b"\xff\xd8\xff"):
            return cls("image/jpeg", content)
        if content.startswith(b"RIFF") and content[8:12] == b"WEBP":
            return cls("image/webp", content)
        raise ValueError("is not a PNG, JPEG or WebP image (SVG is not taken, since it can hold scripts)")

    @classmethod
    def in_url(cls, url: str) -> "Image":
        try:
            content = b64decode("".join(url.partition(";base64,")[2].split()), validate=True)
        except ValueError:
            raise ValueError("expected base64 in a data: URL") from None
        return cls.of(content)

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{b64encode(self.content).decode()}"


def _logo(text: str, info: ValidationInfo) -> str:
    if text.startswith("data:"):
        return Image.in_url(text).url
    if not (folder := (info.context or {}).get("folder")):
        raise ValueError("expected a data: URL, since a server reads no files")
    try:
        with find_file(text, folder).open("rb") as file:
            return Image.of(file.read(MAX_LOGO_SIZE + 1)).url
    except OSError as error:
        raise ValueError(f"cannot be read: {error.strerror}") from None


def _color(given: str | None) -> str:
    text = given or ""  # Without its quotes, YAML takes a colour for a comment.
    digits = text.lower().removeprefix("#")
    if not text.startswith("#") or len(digits) not in (3, 6) or digits.strip("0123456789abcdef"):
        raise ValueError("expected a colour such as '#0a66c2', in quotes")
    return "#" + (digits if len(digits) == 6 else "".join(digit * 2 for digit in digits))


def _timezone(text: str) -> str:
    check_schedule(None, text)
    return text


def domain_of(text: str) -> str:
    """In the spelling that goes on the wire. Raises ValueError."""
    name = parse_host(text).rstrip(".")
    parent, _, top = name.rpartition(".")
    if not parent or not top[0].isalpha() or top == "localhost" or "_" in name or len(name) > _LONGEST_DOMAIN:
        raise ValueError("expected a domain name such as status.shop.example")
    return name


Color = Annotated[str | None, AfterValidator(_color)]


class Colors(Model):
    """Text takes whichever shade can be read on them."""

    header: Color = None
    """Behind the logo and the name."""
    accent: Color = None
    """Of links and buttons."""


class Subscribing(Model):
    """How visitors of a public page can follow its incidents, besides the feed."""

    email: Text | None = None
    """The id of the `email` channel under `notifications` that sends to them."""
    webhooks: bool = False
    """Whether they may add a webhook at a public address."""


class Following(Model):
    """A component that follows a service."""

    service: Text
    """An id under `services`. Visitors see neither its name nor what impairs it."""


Component = Annotated[
    Annotated[Texts, Tag("monitors")] | Annotated[Following, Tag("following")],
    Discriminator(lambda given: "following" if isinstance(given, (dict, Following)) else "monitors"),
]


class StatusPage(Model):
    """Monitors, grouped for an audience."""

    ordered_fields = frozenset({"components"})

    name: Text | None = None
    """The page's title."""
    description: Text | None = None
    """A line under the title."""
    public: bool = False
    """Whether it is shown without signing in."""
    components: dict[Text, Component] = Field(default_factory=dict)
    """For each component's name, ids under `monitors`, or `{service: ID}`. They are shown in this order."""
    timezone: Annotated[str, AfterValidator(_timezone)] = "UTC"
    """Where the days of the uptime bars begin."""
    logo: Annotated[Text, AfterValidator(_logo)] | None = None
    """A PNG, JPEG or WebP image of up to 100 KB: a file, or a `data:` URL."""
    colors: Colors = Field(default_factory=Colors)
    """The brand's colours."""
    subscribe: Subscribing = Field(default_factory=Subscribing)
    """How visitors can be told of incidents."""
    domain: Annotated[str, AfterValidator(domain_of)] | None = None
    """A host name of your own that shows the page, once it has been verified."""
