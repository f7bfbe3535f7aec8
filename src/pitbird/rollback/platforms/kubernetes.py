import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from pitbird.rollback.platform import WithHealth, ask, flag
from pitbird.rollback.process import Site
from pitbird.rollback.releases import History, Release, newest_live, with_returns_marked
from pitbird.rollback.values import ADDRESS, NUMBER, UnreadableError, checked, only, read_text, yaml_maps

_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_DEPLOYMENT = r"""\bkind["']?:\s*["']?Deployment\b"""
_REVISION = "deployment.kubernetes.io/revision"
_MOST_FILES = 2000


class Kubernetes(WithHealth):
    name = "Kubernetes"
    markers = _KUSTOMIZATIONS
    list_services = "kubectl get deployments --all-namespaces"
    by_hand = (
        "Give the Deployment and its last good revision from `kubectl rollout history` to "
        "`kubectl rollout undo --to-revision`; without a revision, a second call undoes the first."
    )
    caveat = "Only the pod template goes back, and a GitOps controller such as Argo CD or Flux may reapply the new one."

    @classmethod
    def is_marked(cls, folder: Path) -> bool:
        return super().is_marked(folder) or any(_deployment_files(folder))

    def _identify(self) -> str:
        name, namespace = self.given.get("deployment"), self.given.get("namespace")
        if not name:
            declared, _, name = only(self._declared(), "Deployment in the project's manifests").rpartition("/")
            namespace = namespace or declared
        context = self.given.get("context") or current_context(self.site)
        self._place = [
            *flag("--namespace", namespace and checked(namespace, "The namespace")),
            *flag("--context", context and checked(context, "The Kubernetes context", ADDRESS)),
        ]
        return "deployment/" + checked(name, "The Deployment's name")

    def _declared(self) -> set[str]:
        found = set()
        for document in self._manifests():
            if document.get("kind") == "Deployment":
                metadata = document["metadata"]
                found.add(f"{metadata.get('namespace', '')}/{metadata['name']}".removeprefix("/"))
        return found

    def _manifests(self) -> list[dict[str, Any]]:
        """Kustomize can change names and namespaces, so its output counts and not its input."""
        for folder in (self.root, self.root / "k8s"):
            if any((folder / name).exists() for name in _KUSTOMIZATIONS):
                return _deployments_in(ask(["kubectl", "kustomize", str(folder)], self.site), "Kustomize's output")
        if any(path.name in _KUSTOMIZATIONS for path in _files(self.root)):
            raise UnreadableError("It is not known which of the kustomizations under k8s/ was deployed.")
        return [one for path in _deployment_files(self.root) for one in _deployments_in(read_text(path), path)]

    def _history(self) -> History:
        answer = ask(self._get(self.service, "--ignore-not-found"), self.site)
        if not answer.strip():
            return History()
        deployment = json.loads(answer)
        labels = deployment["spec"]["selector"].get("matchLabels", {})
        selector = ",".join(f"{checked(key, 'A label', ADDRESS)}={value}" for key, value in labels.items())
        releases = [
            release
            for row in self.ask_json(self._get("replicasets", *flag("--selector", selector)))["items"]
            if any(
                owner["uid"] == deployment["metadata"]["uid"] for owner in row["metadata"].get("ownerReferences", [])
            )
            for release in _releases(row["metadata"])
        ]
        return newest_live(with_returns_marked(sorted(releases, key=lambda release: -int(release.id))))

    def _get(self, *what: str) -> list[str]:
        return ["kubectl", "get", *what, "--output", "json", *self._place]

    def list_releases(self) -> list[str]:
        return ["kubectl", "rollout", "history", self.service, *self._place]

    def restore(self, target: Release) -> list[str]:
        return ["kubectl", "rollout", "undo", self.service, f"--to-revision={target.id}", *self._place]

    def health(self) -> list[str]:
        return ["kubectl", "rollout", "status", self.service, "--watch=false", *self._place]


def current_context(site: Site) -> str | None:
    """Commands name the context, so that a later `use-context` cannot aim a rollback at another cluster."""
    with suppress(UnreadableError):
        return ask(["kubectl", "config", "current-context"], site).strip()
    return None


def _releases(replica_set: dict[str, Any]) -> Iterator[Release]:
    """A rollback reuses a ReplicaSet under a new revision. Its old numbers can no longer be rolled back to."""
    annotations = replica_set.get("annotations", {})
    for key, restorable in ((_REVISION, True), (f"{_REVISION}-history", False)):
        for revision in filter(None, annotations.get(key, "").split(",")):
            name = checked(replica_set["name"], "A ReplicaSet's name")
            yield Release(checked(revision, "A revision", NUMBER), name, restorable)


def _deployments_in(text: str, source: object) -> list[dict[str, Any]]:
    """Only the documents that may be one are parsed, as a bundle's resource definitions run to megabytes."""
    documents = re.split(r"^(?=---\s)", text, flags=re.MULTILINE)
    return [one for each in documents if re.search(_DEPLOYMENT, each) for one in yaml_maps(each, source)]


def _files(folder: Path) -> Iterator[Path]:
    return islice((folder / "k8s").rglob("*"), _MOST_FILES)


def _deployment_files(folder: Path) -> Iterator[Path]:
    for path in _files(folder):
        with suppress(UnreadableError):
            if path.suffix in (".yaml", ".yml", ".json") and re.search(_DEPLOYMENT, read_text(path)):
                yield path
