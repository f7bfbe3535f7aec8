import os

import pytest

from tests.rollback.projects import Repository
from tests.support.recording import programs  # noqa: F401


@pytest.fixture(autouse=True)
def no_real_platform(programs, monkeypatch):  # noqa: F811
    programs.hide_all_but("git", "sleep", "yes")
    for name in list(os.environ):
        if name.startswith(("GIT_", "VERCEL_", "FLY_", "NETLIFY_", "HELM_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@shop.example")


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "shop")
