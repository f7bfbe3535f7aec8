import re
from pathlib import Path
from typing import Any, ClassVar

from pitbird.rollback.git import ask_git
from pitbird.rollback.platform import WithHealth
from pitbird.rollback.releases import History, Release, live_at, with_origins
from pitbird.rollback.values import NUMBER, checked


class Heroku(WithHealth):
    name = "Heroku"
    quiet: ClassVar = {
        "DISABLE_TELEMETRY": "true",
        "HEROKU_SKIP_ANALYTICS": "1",
        "HEROKU_DISABLE_AUTOUPDATE": "1",
        "HEROKU_SKIP_NEW_VERSION_CHECK": "1",
    }
    list_services = "heroku apps"
    by_hand = "Give the last good version from `heroku releases` to `heroku releases:rollback`."
    caveat = "Code and config vars go back; add-ons and the database do not."

    @classmethod
    def is_marked(cls, folder: Path) -> bool:
        return (folder / ".git").exists() and bool(_remote(folder))

    def _identify(self) -> str:
        # The remote may hold a token, so only its last part is ever repeated.
        app = self.given.get("app") or re.search(r"[:/]([^:/@]+?)(?:\.git)?/?$", _remote(self.root))
        return checked(app[1] if isinstance(app, re.Match) else app, "The app in the `heroku` git remote")

    def _history(self) -> History:
        rows = sorted(self.ask_json([*self.list_releases(), "--num", "50", "--json"]), key=lambda row: -row["version"])
        live_id = next((f"v{row['version']}" for row in rows if row["current"]), None)
        return live_at(with_origins(map(_release, rows)), live_id)

    def list_releases(self) -> list[str]:
        return ["heroku", "releases", "-a", self.service]

    def restore(self, target: Release) -> list[str]:
        return ["heroku", "releases:rollback", target.id, "-a", self.service]

    def health(self) -> list[str]:
        return ["heroku", "ps", "-a", self.service]


def _remote(folder: Path) -> str:
    return ask_git(folder, "config", "--get", "remote.heroku.url") or ""


def _release(row: dict[str, Any]) -> Release:
    version = "v" + checked(row["version"], "A release's version", NUMBER)
    restored = re.fullmatch(r"Rollback to (v\d+)", row["description"])
    eligible = row.get("eligible_for_rollback", bool(row.get("slug")))
    restorable = row["status"] == "succeeded" and bool(eligible)
    return Release(version, restored[1] if restored else version, restorable, is_rollback=bool(restored))
