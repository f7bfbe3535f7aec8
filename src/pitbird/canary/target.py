"""What a canary looks at, and what it expects to find."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from pitbird.egress.messages import Header, basic_auth, header
from pitbird.egress.urls import Url, follow, parse_url, same_site
from pitbird.errors import InputError
from pitbird.masking import MASK, Masker

_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://|https?:?/", re.IGNORECASE)
# Chromium cuts the middle out of a long text in a logged object, and the ends of a secret are not recognised.
_AROUND_A_CUT = re.compile(r"\S{0,100}…\S{0,100}")


@dataclass(frozen=True, slots=True)
class Target:
    url: Url
    expect_status: int = 200
    expect_url: Url | None = None
    headers: tuple[Header, ...] = field(default=(), repr=False)
    """For the URL's own origin only."""
    ignore_console: tuple[re.Pattern[str], ...] = ()
    secrets: tuple[str, ...] = field(default=(), repr=False)
    masker: Masker = field(default_factory=Masker)
    is_bare_host: bool = False

    @property
    def name(self) -> str:
        """The URL as it was typed, with a scheme and without secrets."""
        return self.url.origin.text if self.is_bare_host else self.shown(self.url)

    @property
    def expects_redirect(self) -> bool:
        return 300 <= self.expect_status < 400

    def owns(self, url: str) -> bool:
        """Whether `url` is on the target's host, or on the one where it is expected to end."""
        try:
            host = parse_url(url.removeprefix("blob:")).origin.host
        except ValueError:
            return False
        return any(same_site(host, ours.origin.host) for ours in (self.url, self.expect_url) if ours)

    def ignores(self, *texts: str) -> bool:
        return any(
            pattern.pattern in text or pattern.search(text) for pattern in self.ignore_console for text in texts if text
        )

    def quoted(self, text: str) -> str:
        """What the browser or the page said, as one masked line of limited length."""
        excerpt = self.masker.excerpt(text, 500)
        return " ".join((_AROUND_A_CUT.sub(f"{MASK}…", excerpt) if self.secrets else excerpt).split())

    def shown(self, url: Url) -> str:
        """The origin stays readable, since a header such as `X-Env: staging` often repeats a part of it."""
        return url.origin.text + self.masker.excerpt(url.text.removeprefix(url.origin.text) + url.fragment, 2000)


def read_target(
    url: str,
    expect_status: int = 200,
    expect_url: str | None = None,
    headers: Sequence[str] = (),
    ignore_console: Sequence[str] = (),
) -> Target:
    """From the command line's texts. No message repeats a URL or a header, which may hold a secret."""
    parsed = _read_url("URL", url)
    expected = None if expect_url is None else _read_url("--expect-url", expect_url, parsed)
    sent = [_read_header(line) for line in headers]
    if parsed.credentials and not any(name.lower() == "authorization" for name, _ in sent):
        sent.append(basic_auth(*parsed.credentials))
    secrets = [secret for name, value in sent for secret in _secrets_in(name, value)]
    if parsed.credentials:
        secrets.append(parsed.credentials[1] or parsed.credentials[0])  # A name alone is a token.
    masker = Masker()
    for secret in secrets:
        masker.add(secret)
    patterns = tuple(map(_read_pattern, ignore_console))
    is_bare_host = parsed.text + parsed.fragment == parsed.origin.text + "/" and not url.strip().endswith("/")
    address = parsed._replace(credentials=None)
    return Target(address, expect_status, expected, tuple(sent), patterns, tuple(secrets), masker, is_bare_host)


def _read_url(name: str, text: str, base: Url | None = None) -> Url:
    text = text.strip()
    try:
        if base and text.startswith("/"):
            return follow(base, text)
        return parse_url(text if _HAS_SCHEME.match(text) else f"https://{text}")
    except ValueError as error:
        raise InputError(f"{name} is not valid: {error}.") from None


def _read_header(line: str) -> Header:
    name, colon, value = line.partition(":")
    if not colon:
        raise InputError('--header must be "Name: value", in quotes.')
    try:
        name, value = header(name, value)
    except ValueError as error:
        raise InputError(f"--header is not valid: {error}.") from None
    if not value or (name.lower(), value.lower()) in (("authorization", "bearer"), ("authorization", "basic")):
        raise InputError(f"--header {name} has no value. Is its variable set?")
    return name, value


def _secrets_in(name: str, value: str) -> list[str]:
    """A page may repeat only the token of `Bearer TOKEN`, or one cookie of several."""
    if name.lower() == "cookie":
        return [value, *(cookie.partition("=")[2] for cookie in value.split(";"))]
    return [value, value.split()[-1]] if name.lower() == "authorization" else [value]


def _read_pattern(text: str) -> re.Pattern[str]:
    try:
        pattern = re.compile(text)
    except re.error as error:
        raise InputError(f"--ignore-console is not a valid regular expression: {error}. Got: {text}") from None
    if pattern.search(""):
        raise InputError(f"--ignore-console would hide every message. Got: {text!r}")
    return pattern
