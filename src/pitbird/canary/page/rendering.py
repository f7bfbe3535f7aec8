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
_MOST_NAMED = 3


class Look(NamedTuple):
    """What `look.js` returns."""

    shows: bool = False
    is_loading: bool = False
    """It shows a text such as "Loading…", and little else."""
    is_unmounted: bool = False
    """The element in which a single-page app starts is still empty."""
    icons: Sequence[str] = ()

    @property
    def has_content(self) -> bool:
        return self.shows and not self.is_loading


def why_blank(look: Look, losses: Sequence[Loss], target: Target) -> str | None:
    """A script that is missing from a page that works without it is only a console error."""
    scripts = [loss for loss in losses if loss.kind == "script" and not target.ignores(loss.url)]
    if not look.shows:
        blamed = scripts or [loss for loss in losses if loss.kind != "image"]
        return "the page renders nothing" + (f": {named(blamed, target)}" if blamed else "")
    needed = [loss for loss in scripts if _is_needed(loss.url, look, target)]
    return f"the app does not start: {named(needed, target)}" if needed else None


def named(losses: Sequence[Loss], target: Target) -> str:
    causes = {loss.url.partition("?")[0]: loss.cause for loss in reversed(losses)}
    sentences = [f"{target.masker.excerpt(url, 300)} did not load ({causes[url]})" for url in sorted(causes)]
    return "; ".join(sentences[:_MOST_NAMED])


def _is_needed(url: str, look: Look, target: Target) -> bool:
    is_own, is_bundle = target.owns(url), bool(_BUNDLE.search(url.partition("?")[0]))
    if look.is_loading or look.is_unmounted:
        return is_own or is_bundle
    return is_own and is_bundle
