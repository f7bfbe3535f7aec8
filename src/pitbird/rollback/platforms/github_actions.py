from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, ClassVar

from pitbird.rollback import git
from pitbird.rollback.platform import WithHealth
from pitbird.rollback.releases import History, Release, newest_live
from pitbird.rollback.values import NUMBER, SHA, UnreadableError, checked, only

_FIELDS = "databaseId,headSha,headBranch,event,status,conclusion,createdAt,startedAt"
_RERUN_WITHIN = timedelta(days=30)


class GitHubActions(WithHealth):
    name = "GitHub Actions"
    quiet: ClassVar = {"GH_NO_UPDATE_NOTIFIER": "1", "GH_TELEMETRY": "false", "GH_PROMPT_DISABLED": "1"}
    list_services = "gh run list"
    by_hand = "Give the last good run to `gh run rerun`, which works for 30 days after a run."
    caveat = "The latest run is taken to be what is live. A rerun deploys the old commit, and leaves the branch as is."
    knows_live = False

    @classmethod
    def is_marked(cls, folder: Path) -> bool:
        return bool(_workflows(folder))

    def _identify(self) -> str:
        return checked(only(_workflows(self.root), "deploy workflow"), "The workflow's file name")

    def _history(self) -> History:
        rows = self.ask_json([*self.list_releases(), "--limit", "100", "--json", _FIELDS])
        # A rerun keeps its place in the list, but starts anew.
        runs = sorted(filter(_may_have_deployed, rows), key=lambda row: row["startedAt"], reverse=True)
        if not runs:
            return History()
        branch = git.describe(self.root).branch or runs[0]["headBranch"]
        runs = [row for row in runs if row["headBranch"] == branch or row["event"] == "release"]
        releases = [_release(row) for row in runs]
        if len(runs) > 1 and runs[0]["createdAt"] < runs[1]["createdAt"]:
            releases[0] = Release(releases[0].id, releases[0].content, is_rollback=True)
        return newest_live(releases)

    def list_releases(self) -> list[str]:
        return ["gh", "run", "list", "--workflow", self.service]

    def restore(self, target: Release) -> list[str]:
        return ["gh", "run", "rerun", target.id]

    def health(self) -> list[str]:
        live = self.history().live
        if live is None:
            raise UnreadableError("The workflow has not run.")
        return ["gh", "run", "view", live.id]


def _workflows(folder: Path) -> list[str]:
    files = (folder / ".github/workflows").glob("*")
    return [path.name for path in files if "deploy" in path.name.lower() and path.suffix in (".yml", ".yaml")]


def _may_have_deployed(row: dict[str, Any]) -> bool:
    started = row["status"] == "in_progress" or row["conclusion"] in ("success", "failure", "timed_out")
    return started and not row["event"].startswith("pull_request")


def _release(row: dict[str, Any]) -> Release:
    recent = datetime.now(UTC) - datetime.fromisoformat(row["createdAt"]) < _RERUN_WITHIN
    run, commit = checked(row["databaseId"], "A run's id", NUMBER), checked(row["headSha"], "A run's commit", SHA)
    return Release(run, commit, restorable=recent and row["conclusion"] == "success")
