"""The real `pitbird demo`, in the background, with a folder of its own for temporary files."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.command import PITBIRD
from tests.support.server import eventually


def ending_unattended_after(seconds):
    change = f"from pitbird.cli import demo_server, main; demo_server.UNATTENDED_S = {seconds}; main.main()"
    return [sys.executable, "-c", change]


class Demo:
    def __init__(self, process, temporary):
        self.process, self.temporary = process, temporary

    @property
    def out(self):
        return Path("demo.out").read_text()

    @property
    def err(self):
        return Path("demo.err").read_text()

    def link(self):
        def printed():
            is_running = self.process.poll() is None
            found = re.search(r"http://\S+/demo/enter/\w+", self.out)
            assert found or is_running, self.err
            return found

        return eventually(printed, within=120)[0]

    def files(self):
        return list(self.temporary.iterdir())


@contextmanager
def running_demo(*arguments, command=PITBIRD, env=None):
    with (
        TemporaryDirectory() as temporary,
        Path("demo.out").open("w") as out,
        Path("demo.err").open("w") as err,
        subprocess.Popen(
            [*command, "demo", *arguments],
            env=os.environ | {"TMPDIR": temporary} | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
        ) as process,
    ):
        demo = Demo(process, Path(temporary))
        try:
            yield demo
        finally:
            process.terminate()
    assert "Traceback" not in demo.err, demo.err
