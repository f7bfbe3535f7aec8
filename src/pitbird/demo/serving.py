"""The demo app that keeps running: its manifest, and the lock by which other commands know that it does."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from string import Template
from typing import get_args

from filelock import FileLock, Timeout

from pitbird.demo.app import EMAIL, PASSWORD, TOTP_SECRET, DemoApp, running_app
from pitbird.demo.switches import Switch, Switches
from pitbird.errors import InputError
from pitbird.workspace import LOCAL_FOLDER, local_folder, write_atomically

MANIFEST = LOCAL_FOLDER / "demo" / "pitbird.yaml"


def manifest_for(url: str) -> str:
    template = Template(Path(__file__).with_name("pitbird.yaml").read_text(encoding="utf-8"))
    return template.safe_substitute(url=url, email=EMAIL, password=PASSWORD, totp_secret=TOTP_SECRET)


@contextmanager
def served(port: int) -> Iterator[DemoApp]:
    """Starts with every switch off."""
    switches = Switches(local_folder("demo"))
    try:
        with _lock(switches), running_app(switches, port) as app:
            for switch in get_args(Switch):
                switches.turn(switch, False)
            write_atomically(MANIFEST, manifest_for(app.url))
            yield app
    except Timeout:
        raise InputError("The demo app is already running in this folder.") from None


def turn(switch: Switch, on: bool) -> None:
    switches = Switches(local_folder("demo"))
    try:
        with _lock(switches):
            raise InputError(
                "The demo app is not running in this folder. Start it with `pitbird demo serve`. "
                "The switches of `pitbird demo` are at the top of its pages."
            )
    except Timeout:
        switches.turn(switch, on)


def _lock(switches: Switches) -> FileLock:
    return FileLock(switches.folder / "running.lock", timeout=0)
