from typing import Any, ClassVar

from pitbird.rollback.platform import CliPlatform
from pitbird.rollback.releases import History, Release, live_at, with_returns_marked
from pitbird.rollback.values import SHA, checked, only, read_text, yaml_maps

_AS_JSON = ("--output", "json", "--confirm")


class Render(CliPlatform):
    name = "Render"
    markers = ("render.yaml",)
    quiet: ClassVar = {"RENDER_CLI_DISABLE_ANALYTICS": "1", "RENDER_CLI_DISABLE_UPDATE_NOTIFIER": "1"}
    list_services = "render services --output text"
    by_hand = (
        "Find the last good commit with `render deploys list`, and give it and the service's id to "
        "`render deploys create --wait --confirm --commit`."
    )
    caveat = "Render builds that commit again, and with auto-deploy on the next push replaces it."

    def _identify(self) -> str:
        return checked(self.given.get("service") or self._blueprint_service(), "The Render service's id")

    def _blueprint_service(self) -> object:
        blueprint = only(yaml_maps(read_text(self.root / "render.yaml"), "render.yaml"), "document in render.yaml")
        environments = [one for project in blueprint.get("projects", []) for one in project.get("environments", [])]
        services = [service for part in (blueprint, *environments) for service in part.get("services", [])]
        name = only([one["name"] for one in services if one.get("type") == "web"], "web service in render.yaml")
        listed = [row["service"] for row in self.ask_json(["render", "services", *_AS_JSON]) or [] if "service" in row]
        return only([one["id"] for one in listed if one["name"] == name], f"Render service named {name!r:.80}")

    def _history(self) -> History:
        rows = self.ask_json(["render", "deploys", "list", self.service, *_AS_JSON]) or []
        # A deploy that failed or is still building has replaced nothing.
        served = [row for row in rows if row["status"] in ("live", "deactivated")]
        served.sort(key=lambda row: row["createdAt"], reverse=True)
        live_id = next((row["id"] for row in served if row["status"] == "live"), None)
        return live_at(with_returns_marked(map(_release, served)), live_id)

    def list_releases(self) -> list[str]:
        return ["render", "deploys", "list", self.service, "--output", "text"]

    def restore(self, target: Release) -> list[str]:
        return ["render", "deploys", "create", self.service, "--commit", target.content, "--wait", "--confirm"]


def _release(row: dict[str, Any]) -> Release:
    deploy = checked(row["id"], "A deploy's id")
    commit = (row.get("commit") or {}).get("id")
    content = checked(commit, "A deploy's commit", SHA) if commit else deploy
    return Release(deploy, content, restorable=bool(commit), is_rollback=row.get("trigger") == "rollback")
