from dataclasses import replace
from typing import Any, ClassVar

from pitbird.rollback.platform import CliPlatform, flag
from pitbird.rollback.releases import History, Release, live_at
from pitbird.rollback.values import checked, read_json


class Vercel(CliPlatform):
    name = "Vercel"
    markers = ("vercel.json", ".vercel")
    quiet: ClassVar = {"VERCEL_TELEMETRY_DISABLED": "1"}
    list_services = "vercel list --environment production"
    by_hand = "Give the last good deployment's URL to `vercel rollback`; with no argument it only shows a status."
    caveat = "After a rollback, Vercel makes no new deployment live until you run `vercel promote`."

    def _identify(self) -> str:
        project, team = self.given.get("project"), self.given.get("scope")
        if not project:
            project, owner = self.site.variable("VERCEL_PROJECT_ID"), self.site.variable("VERCEL_ORG_ID")
            if not project:
                link = read_json(self.root / ".vercel/project.json")
                project, owner = link.get("projectId"), link.get("orgId")
            team = team or (owner if str(owner).startswith("team_") else None)
        # `vercel rollback` ignores the folder's link, and refuses a deployment outside the current team.
        self._scope = flag("--scope", team and checked(team, "The Vercel team"))
        return checked(project, "The Vercel project")

    def _history(self) -> History:
        # After a rollback the newest deployment is not the live one, so ask what the production domain serves.
        domains = self._api(f"/v9/projects/{self.service}/domains?production=true&redirects=false")["domains"]
        domain = checked(next((row["name"] for row in domains if "*" not in row["name"]), None), "Its domain")
        rows = self._api(f"/v6/deployments?projectId={self.service}&target=production&limit=50")["deployments"]
        releases = [_release(row) for row in sorted(rows, key=lambda row: -row["created"])]
        if not any(release.restorable for release in releases):
            return History()
        live_id = checked(self._api(f"/v13/deployments/{domain}")["id"], "The live deployment's id")
        if all(release.id != live_id for release in releases):
            releases.append(Release(live_id, live_id))
        newest_served = next(release for release in releases if release.restorable)
        went_back = newest_served.id != live_id
        return live_at([replace(one, is_rollback=went_back and one.id == live_id) for one in releases], live_id)

    def _api(self, path: str) -> Any:
        return self.ask_json(["vercel", "api", path, *self._scope])

    def list_releases(self) -> list[str]:
        return ["vercel", "list", self.service, "--environment", "production", *self._scope]

    def restore(self, target: Release) -> list[str]:
        return ["vercel", "rollback", target.id, *self._scope]


def _release(row: dict[str, Any]) -> Release:
    uid = checked(row["uid"], "A deployment's id")
    # A staged deployment was built for production, but never served it.
    return Release(uid, uid, restorable=row.get("readyState") == "READY" and row.get("readySubstate") != "STAGED")
