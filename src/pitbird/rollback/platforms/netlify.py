import json
from typing import Any, ClassVar

from pitbird.rollback.platform import CliPlatform
from pitbird.rollback.releases import History, Release, live_at
from pitbird.rollback.values import checked, read_json


class Netlify(CliPlatform):
    name = "Netlify"
    markers = ("netlify.toml",)
    # It has no variable of its own for usage reports, but sends none in CI.
    quiet: ClassVar = {"CI": "true"}
    list_services = "netlify sites:list"
    by_hand = "Give the site_id and the last good deploy_id to `netlify api restoreSiteDeploy --data`, as JSON."
    caveat = "The next production deploy replaces the restored one, unless you lock it."

    def _identify(self) -> str:
        site = self.given.get("site") or self.site.variable("NETLIFY_SITE_ID")
        return checked(site or read_json(self.root / ".netlify/state.json").get("siteId"), "The Netlify site's id")

    def _history(self) -> History:
        live = self.ask_json(self._api("getSite")).get("published_deploy")
        if not live:
            return History()
        others = [row for row in self.ask_json(self.list_releases()) if _was_live(row) and row["id"] != live["id"]]
        others.sort(key=lambda row: row["published_at"], reverse=True)
        went_back = bool(others) and others[0]["created_at"] > live["created_at"]
        return live_at([_release(live, went_back), *(_release(row, False) for row in others)], live["id"])

    def _api(self, method: str, **data: object) -> list[str]:
        return ["netlify", "api", method, "--data", json.dumps({"site_id": self.service, **data})]

    def list_releases(self) -> list[str]:
        return self._api("listSiteDeploys", production=True, per_page=50)

    def restore(self, target: Release) -> list[str]:
        return self._api("restoreSiteDeploy", deploy_id=target.id)


def _was_live(row: dict[str, Any]) -> bool:
    return row["state"] == "ready" and bool(row.get("published_at"))


def _release(row: dict[str, Any], is_rollback: bool) -> Release:
    deploy = checked(row["id"], "A deploy's id")
    return Release(deploy, deploy, is_rollback=is_rollback)
