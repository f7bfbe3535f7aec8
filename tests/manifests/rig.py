"""Manifests on disk, and the real commands in the test's own process, which is quicker."""

import json
from pathlib import Path

from pitbird.cli.main import run
from tests.support.command import Finished

MAIN = Path("pitbird.yaml")
FLOW = {"url": "https://shop.invalid", "outcomes": [{"text": "Hi"}]}
CHANNEL = {"webhook": "https://hooks.invalid/path"}


def write(content, name=MAIN):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1, ensure_ascii=False))
    return path


def idle(**more):
    return {"http": "https://shop.invalid", "paused": True, **more}


def shop(*ids, name="shop", **sections):
    return {"name": name, "monitors": {one: idle() for one in ids}} | sections


class Commands:
    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *arguments):
        code = run(list(map(str, arguments)))
        return Finished(code, *self._capsys.readouterr())

    def ok(self, *arguments):
        finished = self(*arguments, "--json")
        assert finished.code == 0, finished
        return finished.json

    def refused(self, *arguments, code=2):
        finished = self(*arguments, "--json")
        assert finished.code == code, finished
        return finished.json["error"]

    def changes(self, *arguments):
        return [(one["action"], one["kind"], one["id"]) for one in self.ok(*arguments)["changes"]]

    def deploy(self, manifest, *arguments):
        return self.changes("deploy", "-f", write(manifest), *arguments)
