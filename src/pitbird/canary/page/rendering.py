"""Whether what a page shows is of any use, and what is to blame if not."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pitbird.canary.page.traffic import Loss
from pitbird.canary.target import Target

# Such as main.js, app.min.js and index-Bq3x9Z1a.js, but not app-config.js, which a site may well do without.
_BUNDLE = re.compile(
    r"/_next/static/|/_nuxt/|\.(bundle|chunk)\.js$"
    r"|/(main|app|application|index|bundle|chunk|vendors?|runtime|polyfills)"
    r"(\.min|[.-][\w.-]{0,80}[0-9A-Z][\w.-]{0,80})?\.m?js$"
)
# Chromium's words for `import()`, and webpack's.
_FAILED_IMPORT = re.compile(r"(?:dynamically imported module:|Loading chunk \S+ failed\.\s+\(\w+:) (http[^\s)]+)")
_WRONG_HASH = re.compile(r"valid digest in the 'integrity' attribute for resource '([^']+\.m?js\b[^']*)'")
_STACK_FRAME = re.compile(r"^    at .{0,200}?(http\S+):\d+:\d+", re.MULTILINE)
_MOST_NAMED = 3


class Look(NamedTuple):
    """What `look.js` returns."""

    shows: bool = False
    is_loading: bool = False
    """It shows a text such as "Loading…", and little else."""
    is_unmounted: bool = False
    """The element in which a single-page app starts is still empty."""
    apologises: bool = False
    """It opens with, or has as a heading, a text such as "Something went wrong"."""
    icons: Sequence[str] = ()

    @property
    def has_content(self) -> bool:
        return self.shows and not self.is_loading


def why_blank(look: Look, losses: Sequence[Loss], errors: Sequence[str], target: Target) -> str | None:
    """A missing script or a logged error is no more than a console error, on a page that works all the same."""
    refused = [Loss(url, "script", "its integrity hash is wrong") for url in _urls_in(errors, _WRONG_HASH)]
    imports = [Loss(url, "script", "the app could not import it") for url in _urls_in(errors, _FAILED_IMPORT)]
    scripts = [loss for loss in (*losses, *refused, *imports) if loss.kind == "script" and not target.ignores(loss.url)]
    crash = caught_crash(errors, target)
    if not look.shows:
        cause = named(scripts, target) or crash or named([loss for loss in losses if loss.kind != "image"], target)
        return "the page renders nothing" + (f": {cause}" if cause else "")
    own_chunks = {loss.url for loss in imports if target.owns(loss.url)}
    cause = named([loss for loss in scripts if loss.url in own_chunks or _is_needed(loss.url, look, target)], target)
    if not cause and (look.is_unmounted or look.apologises):
        cause = crash
    return f"the app does not start: {cause}" if cause else None


def caught_crash(errors: Sequence[str], target: Target) -> str:
    """Vue, Angular and React's error boundaries catch what an app throws, and only log it, with its stack."""
    for error in errors:
        if any(_may_be_the_app(url, target) for url in _urls_in([error], _STACK_FRAME)):
            return target.quoted(error.partition("\n    at ")[0])
    return ""


def named(losses: Sequence[Loss], target: Target) -> str:
    causes = {target.quoted(loss.url).partition("?")[0]: loss.cause for loss in reversed(losses)}
    return "; ".join(f"{url} did not load ({causes[url]})" for url in sorted(causes)[:_MOST_NAMED])


def _urls_in(errors: Sequence[str], pattern: re.Pattern[str]) -> list[str]:
    return [url for error in errors for url in pattern.findall(error)]


def _is_bundle(url: str) -> bool:
    return bool(_BUNDLE.search(url.partition("?")[0]))


def _may_be_the_app(url: str, target: Target) -> bool:
    return target.owns(url) or _is_bundle(url)


def _is_needed(url: str, look: Look, target: Target) -> bool:
    if look.is_loading or look.is_unmounted:
        return _may_be_the_app(url, target)
    return target.owns(url) and _is_bundle(url)
