"""The table of platforms, and which of them a project uses."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pitbird.rollback.git import project_folders
from pitbird.rollback.platform import Platform
from pitbird.rollback.platforms.fly import Fly
from pitbird.rollback.platforms.github_actions import GitHubActions
from pitbird.rollback.platforms.helm import Helm
from pitbird.rollback.platforms.heroku import Heroku
from pitbird.rollback.platforms.kubernetes import Kubernetes
from pitbird.rollback.platforms.netlify import Netlify
from pitbird.rollback.platforms.railway import Railway
from pitbird.rollback.platforms.render import Render
from pitbird.rollback.platforms.vercel import Vercel
from pitbird.rollback.process import Site

PLATFORMS: dict[str, type[Platform]] = {
    "vercel": Vercel,
    "fly": Fly,
    "netlify": Netlify,
    "railway": Railway,
    "render": Render,
    "heroku": Heroku,
    "helm": Helm,
    "kubernetes": Kubernetes,
    "github_actions": GitHubActions,
}


def detect(site: Site) -> list[Platform]:
    """Every platform marked between the folder and its repository's root: nearest first, then in table order."""
    roots: dict[type[Platform], Path] = {}
    for folder in project_folders(site.folder):
        for kind in _marked_in(folder):
            roots.setdefault(kind, folder)
    return [kind(root, site) for kind, root in roots.items()]


def _marked_in(folder: Path) -> Iterator[type[Platform]]:
    for kind in PLATFORMS.values():
        with suppress(OSError):
            if kind.is_marked(folder):
                yield kind
