import re
from typing import Any

from pitbird.rollback.platform import WithHealth, flag
from pitbird.rollback.platforms.kubernetes import current_context
from pitbird.rollback.releases import History, Release, newest_live, with_origins
from pitbird.rollback.values import ADDRESS, NUMBER, UnreadableError, checked, only, read_text, yaml_maps


class Helm(WithHealth):
    name = "Helm"
    markers = ("Chart.yaml",)
    list_services = "helm list --all-namespaces"
    by_hand = "Give the release and its last good revision from `helm history` to `helm rollback`."
    caveat = "Manifests and values go back; data and custom resource definitions do not."

    def _identify(self) -> str:
        context = self.given.get("context") or self.site.variable("HELM_KUBECONTEXT") or current_context(self.site)
        self._cluster = flag("--kube-context", context and checked(context, "The Kubernetes context", ADDRESS))
        release, namespace = self.given.get("release"), self.given.get("namespace")
        if not release:
            namespace, release = self._installed(namespace).split("/")
        self._place = [*flag("--namespace", namespace and checked(namespace, "The namespace")), *self._cluster]
        return checked(release, "The Helm release's name")

    def _installed(self, namespace: str | None) -> str:
        """The one release of this chart, as namespace/name."""
        document = only(yaml_maps(read_text(self.root / "Chart.yaml"), "Chart.yaml"), "document in Chart.yaml")
        chart = checked(document.get("name"), "`name` in Chart.yaml")
        listing = ["helm", "list", "--deployed", "--failed", "--pending", "--output", "json", *self._cluster]
        try:
            rows = self.ask_json([*listing, *(flag("--namespace", namespace) or ["--all-namespaces"])])
        except UnreadableError as error:
            if namespace or "forbidden" not in error.message:
                raise
            # A deploy account often sees only its own namespace.
            rows = self.ask_json(listing)
        ours = [row for row in rows if re.match(rf"{re.escape(chart)}-v?\d+\.", row["chart"])]
        return only([f"{row['namespace']}/{row['name']}" for row in ours], f"Helm release of the chart {chart}")

    def _history(self) -> History:
        try:
            rows = self.ask_json([*self.list_releases(), "--output", "json"])
        except UnreadableError as error:
            if "release: not found" in error.message:
                return History()
            raise
        rows.sort(key=lambda row: -row["revision"])
        if rows and rows[0]["status"] in ("uninstalled", "uninstalling"):
            return History()
        return newest_live(with_origins(map(_release, rows)))

    def list_releases(self) -> list[str]:
        return ["helm", "history", self.service, *self._place]

    def restore(self, target: Release) -> list[str]:
        return ["helm", "rollback", self.service, target.id, *self._place]

    def health(self) -> list[str]:
        return ["helm", "status", self.service, *self._place]

    def shown_health(self, output: str) -> str:
        """A chart's notes are rendered from its values, and some print passwords."""
        return output.partition("\nNOTES:")[0]


def _release(row: dict[str, Any]) -> Release:
    revision = checked(row["revision"], "A revision", NUMBER)
    restored = re.fullmatch(r"Rollback to (\d+)", row["description"])
    is_rollback = row["description"].startswith(("Rollback to ", 'Rollback "'))
    return Release(
        revision, restored[1] if restored else revision, row["status"] in ("deployed", "superseded"), is_rollback
    )
