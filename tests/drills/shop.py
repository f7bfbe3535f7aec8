"""A small repository with a merged change, in which each class of defect has a site."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

CI = f"{sys.executable} -m unittest -q"
BEFORE = """def accept(name: str, size: int) -> str:
    return name
"""
AFTER = """MAX_UPLOAD_BYTES = 5242880
BLOCKED_SUFFIXES = [".exe", ".bat", ".scr"]


def _describe(name: str) -> str:
    trimmed = name.strip()
    return trimmed


def remaining(size: int) -> int:
    return MAX_UPLOAD_BYTES - size


def accept(name: str, size: int) -> str:
    if name[-4:] in BLOCKED_SUFFIXES:
        raise ValueError("blocked")
    if size > MAX_UPLOAD_BYTES:
        raise ValueError("too large")
    return _describe(name)
"""
TEST = """import unittest

import uploads


class UploadTest(unittest.TestCase):
    def test_names_are_trimmed(self):
        name = uploads.accept(" a.txt", 1)
        self.assertEqual(name, "a.txt")
"""


def git(*arguments, folder="."):
    done = subprocess.run(["git", *map(str, arguments)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(message, files, *options):
    for name, text in files.items():
        Path(name).write_text(text)
    git("add", *files)
    git("commit", "-m", message, *options)


def write_change():
    git("switch", "-c", "12-limit-uploads")
    commit("Limit uploads", {"uploads.py": AFTER, "test_uploads.py": TEST}, "--author", "Agent <agent@example.test>")
    git("switch", "main")


def merge_change():
    write_change()
    git("merge", "--no-ff", "12-limit-uploads", "-m", "Merge pull request #13 from team/12-limit-uploads")
    git("branch", "-d", "12-limit-uploads")


def add_remote(address=None):
    remote = Path("../remote.git").resolve()
    git("init", "--bare", "-b", "main", remote)
    git("remote", "add", "origin", address or remote)
    git("push", "origin", "main")
    return remote


def patch_of(old, new, name="uploads.py"):
    Path(name).write_text(Path(name).read_text().replace(old, new))
    patch = Path("../change.patch").resolve()
    patch.write_text(git("diff") + "\n")
    git("restore", name)
    return patch


def by_hand():
    patch = patch_of("return MAX_UPLOAD_BYTES - size", "return 5242880 - size")
    return ["--patch", patch, "--class", "second spelling", "--ci", "true", "--force"]


def worktrees():
    return list(Path(os.environ["TMPDIR"]).glob("work-*"))


def traces():
    """All that a drill could leave in or near the repository."""
    logs = sorted(str(file) for file in Path(".git/logs").rglob("*") if file.is_file())
    listings = ("for-each-ref", "worktree list", "status --porcelain", "stash list", "config --local -l", "reflog")
    remote = git("ls-remote", "--heads", "origin") if git("remote") else ""
    return [git(*words.split()) for words in listings], logs, remote, worktrees()


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """The working directory is the repository, before the change."""
    settings = tmp_path / "gitconfig"
    settings.write_text("[user]\nname = Dev\nemail = dev@example.test\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    for name in ("GH_TOKEN", "GITEA_TOKEN", *(name for name in os.environ if name.startswith("GIT_AUTHOR"))):
        monkeypatch.delenv(name, raising=False)
    git("init", "-b", "main", "shop")
    monkeypatch.chdir("shop")
    commit("Accept uploads", {"uploads.py": BEFORE})
    with tempfile.TemporaryDirectory(prefix="work") as folder:
        monkeypatch.setenv("TMPDIR", folder)
        yield tmp_path / "shop"
