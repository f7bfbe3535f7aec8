import os
import shutil
from typing import Any, ClassVar

from pitbird.rollback.platform import WithHealth
from pitbird.rollback.releases import History, Release, newest_live, with_returns_marked
from pitbird.rollback.values import ADDRESS, NUMBER, checked, read_text


class Fly(WithHealth):
    name = "Fly"
    markers = ("fly.toml",)
    quiet: ClassVar = {"FLY_NO_UPDATE_CHECK": "1", "FLY_SEND_METRICS": "0"}
    list_services = "fly releases --image"
    by_hand = "Give the last good release's image to `fly deploy --image`."
    caveat = "Only the image goes back: secrets and fly.toml stay as they are now."

    def _identify(self) -> str:
        import tomllib

        # Fly's own GitHub Action installs only the longer name.
        self._program = "flyctl" if shutil.which("flyctl") and not shutil.which("fly") else "fly"
        app = self.given.get("app") or self.site.variable("FLY_APP")
        return checked(app or tomllib.loads(read_text(self.root / "fly.toml")).get("app"), "`app` in fly.toml")

    def _history(self) -> History:
        rows = self.ask_json([*self.list_releases(), "--json"]) or []
        return newest_live(with_returns_marked(map(_release, sorted(rows, key=lambda row: -row["Version"]))))

    def list_releases(self) -> list[str]:
        return [self._program, "releases", "--image", "--app", self.service]

    def restore(self, target: Release) -> list[str]:
        folder = self.site.folder.resolve()
        config = [] if folder == self.root else ["--config", os.path.relpath(self.root / "fly.toml", folder)]
        return [self._program, "deploy", "--image", target.content, "--app", self.service, *config]

    def health(self) -> list[str]:
        return [self._program, "status", "--app", self.service]


def _release(row: dict[str, Any]) -> Release:
    version = "v" + checked(row["Version"], "A release's version", NUMBER)
    if not row["ImageRef"]:
        return Release(version, version, restorable=False)
    return Release(version, checked(row["ImageRef"], "A release's image", ADDRESS), row["Status"] == "complete")
