"""Finds a Chromium without starting Playwright, which would take longer than a whole HTTP check."""

import os
import re
import shutil
import sys
from pathlib import Path

INSTALL_HINT = (
    f"Install Chromium (`apt install chromium`, or `{sys.executable} -m playwright install chromium`), "
    "or set PITBIRD_BROWSER to the path of Chromium, Chrome or Edge."
)

_SHELL_PROGRAMS = ("chromium-headless-shell", "chrome-headless-shell")
_FULL_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)
_SHELL_DOWNLOADS = ("chromium_headless_shell-*/*/chrome-headless-shell", "chromium_headless_shell-*/*/headless_shell")
_FULL_DOWNLOADS = ("chromium-*/*/chrome", "chromium-*/*/*.app/Contents/MacOS/*")


def find_browser(*, headed: bool = False) -> str | None:
    """The setting, else Playwright's own install, else PATH. The headless shell is preferred: it costs half as much."""
    if chosen := os.environ.get("PITBIRD_BROWSER"):
        return shutil.which(chosen)
    shell = None if headed else _downloaded(_SHELL_DOWNLOADS) or _on_path(_SHELL_PROGRAMS)
    return shell or _downloaded(_FULL_DOWNLOADS) or _on_path(_FULL_PROGRAMS)


def missing_browser() -> str:
    """A sentence for when `find_browser` has found none."""
    if chosen := os.environ.get("PITBIRD_BROWSER"):
        return f"PITBIRD_BROWSER is {chosen}, which is not a program. {INSTALL_HINT}"
    return f"No browser was found. {INSTALL_HINT}"


def _on_path(programs: tuple[str, ...]) -> str | None:
    return next(filter(None, map(shutil.which, programs)), None)


def _downloaded(patterns: tuple[str, ...]) -> str | None:
    cache = "~/Library/Caches" if sys.platform == "darwin" else os.environ.get("XDG_CACHE_HOME", "~/.cache")
    folder = Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or f"{cache}/ms-playwright").expanduser()
    found = [str(path.relative_to(folder)) for pattern in patterns for path in folder.glob(pattern)]
    newest = max(found, key=lambda path: [int(number) for number in re.findall(r"\d+", path)], default=None)
    return str(folder / newest) if newest else None
