"""Recording executables on PATH: they note each call, and answer as they were told to.

    fly = programs.add("fly")
    fly.on("releases", json=[...]).on("deploy", stderr="Error", status=1)
    ...
    assert fly.calls[-1].arguments == ["deploy", "--image", "shop:1"]

Import the `programs` fixture into a test module or a conftest.py.
"""

import json as jsonlib
import os
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from pitbird.workspace import write_atomically

_PLAYER = """
import json, os, sys, time
folder, arguments = sys.argv[1], sys.argv[2:]
with open(folder + "/calls", "ab", buffering=0) as calls:
    calls.write(json.dumps({"arguments": arguments, "env": dict(os.environ), "folder": os.getcwd()}).encode() + b"\\n")
with open(folder + "/answers") as answers:
    matching = [one for one in json.load(answers) if " ".join(arguments).startswith(one["start"])]
if not matching:
    sys.exit("unknown command: " + " ".join(arguments))
answer = matching[-1]
time.sleep(answer["delay"])
if answer["then"]:
    os.system(answer["then"])
sys.stdout.buffer.write(answer["stdout"].encode())
sys.stderr.buffer.write(answer["stderr"].encode())
sys.exit(answer["status"])
"""


@dataclass
class Call:
    arguments: list
    env: dict
    folder: str


class Recording:
    def __init__(self, executable, folder):
        self._folder = folder
        self._answers = []
        folder.mkdir()
        (folder / "calls").touch()
        (folder / "answers").write_text("[]")
        player = shlex.join([sys.executable, "-ISc", _PLAYER, str(folder)])
        executable.write_text(f'#!/bin/sh\nexec {player} "$@"\n')
        executable.chmod(0o755)

    def on(self, start, stdout="", *, json=None, stderr="", status=0, delay=0, then=None):
        """Answers calls whose arguments, joined by spaces, begin with `start`. The latest such rule wins.

        `then` is a shell command that gives the call its effect. A call that no rule matches fails.
        """
        stdout = stdout if json is None else jsonlib.dumps(json)
        self._answers.append(
            {"start": start, "stdout": stdout, "stderr": stderr, "status": status, "delay": delay, "then": then}
        )
        write_atomically(self._folder / "answers", jsonlib.dumps(self._answers))
        return self

    @property
    def calls(self):
        return [Call(**jsonlib.loads(line)) for line in (self._folder / "calls").read_text().splitlines()]

    @property
    def lines(self):
        """Each call's arguments, as they would be typed."""
        return [shlex.join(call.arguments) for call in self.calls]


class Programs:
    def __init__(self, folder, monkeypatch):
        self._folder, self._monkeypatch = folder, monkeypatch
        self._bin = folder / "bin"
        self._bin.mkdir()
        monkeypatch.setenv("PATH", str(self._bin), prepend=os.pathsep)

    def add(self, name):
        return Recording(self._bin / name, self._folder / f"{name}.recording")

    def hide_all_but(self, *names):
        """Leaves only these and the recordings on PATH, so that no test reaches a real platform's CLI."""
        for name in names:
            (self._bin / name).symlink_to(Path(shutil.which(name)))
        self._monkeypatch.setenv("PATH", str(self._bin))


@pytest.fixture
def programs(tmp_path_factory, monkeypatch):
    return Programs(tmp_path_factory.mktemp("programs"), monkeypatch)
