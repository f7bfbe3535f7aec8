"""The records are as installers write them. A script stands in for uv, as a real install needs an index."""

import json
import os
import sys
from pathlib import Path

import pytest

from pitbird.cli.upgrade import commands_for, method_of, source_of

GIT = {"url": "https://git.test/p.git", "vcs_info": {"vcs": "git", "commit_id": "abc", "requested_revision": "main"}}


@pytest.fixture
def installed():
    def install(record, uv="exit 0"):
        info = Path("site/pitbird-0.1.0.dist-info")
        info.mkdir(parents=True)
        (info / "METADATA").write_text("Name: pitbird\nVersion: 0.1.0\n")
        (info / "INSTALLER").write_text("uv\n")
        if record:
            (info / "direct_url.json").write_text(json.dumps(record))
        Path("site/uv").write_text(f'#!/bin/sh\necho "$@" > called\necho chatter\n{uv}\n')
        Path("site/uv").chmod(0o755)
        site = str(Path("site").absolute())
        return {"PYTHONPATH": site, "PATH": site + os.pathsep + os.environ["PATH"]}

    return install


@pytest.mark.parametrize("method", ["pipx", "uv tool", "uv pip", "pip"])
def test_every_installer_is_given_the_source_and_never_the_bare_name(method, tmp_path):
    (clone := tmp_path / "my clone").mkdir()
    local = {"url": clone.as_uri(), "dir_info": {}}
    for record, ending in [
        (GIT | {"subdirectory": "py"}, ["pitbird @ git+https://git.test/p.git@main#subdirectory=py"]),
        (local, [f"pitbird @ {clone.as_uri()}"]),
        (local | {"dir_info": {"editable": True}}, ["--editable", str(clone)]),
    ]:
        commands = commands_for(method, source_of(json.dumps(record)), Path("venvs/pitbird"))
        assert {tuple(words[-len(ending) :]) for words in commands} == {tuple(ending)}
    (clone / ".git").mkdir()
    assert commands_for(method, source_of(json.dumps(local)), tmp_path)[0][-2:] == ["pull", "--ff-only"]


def test_the_environment_tells_the_installer(tmp_path):
    assert [method_of(tmp_path, installer) for installer in ("pip", "uv")] == ["pip", "uv pip"]
    for marker, method in (("uv-receipt.toml", "uv tool"), ("pipx_metadata.json", "pipx")):
        (tmp_path / marker).touch()
        assert method_of(tmp_path, "uv") == method


@pytest.mark.parametrize("record", [None, {"url": "pitbird"}, {"url": "file:///gone/pitbird", "dir_info": {}}])
def test_without_a_known_source_nothing_is_fetched(pitbird, installed, record):
    done = pitbird("upgrade", "--json", env=installed(record))
    assert (done.code, done.json["error"]["code"], Path("called").exists()) == (3, "unknown_source", False)


def test_a_dry_run_only_shows_what_an_upgrade_runs(pitbird, installed):
    env = installed(GIT)
    (planned,) = pitbird("upgrade", "--dry-run", "--json", env=env).json["commands"]
    assert (sys.executable in planned, Path("called").exists()) == (True, False)
    assert pitbird("upgrade", "--json", env=env).json["upgraded"]
    assert Path("called").read_text().strip() == " ".join(planned[1:])


@pytest.mark.parametrize(("uv", "said"), [("exit 7", "exited with 7"), ("kill -KILL $$", "signal 9")])
def test_an_installer_that_fails_or_dies_fails_the_upgrade(pitbird, installed, uv, said):
    done = pitbird("upgrade", env=installed(GIT, uv))
    assert (done.code, done.out, said in done.err) == (3, "", True)
