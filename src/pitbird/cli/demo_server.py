"""`pitbird demo` with no command: the app, a seeded server, two canaries and a link that signs in."""

import math
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pitbird.canary.reporting import reporting
from pitbird.canary.watch import Interruption
from pitbird.cli.canary_demo import Canaries, exit_of, watch_both_releases
from pitbird.cli.exits import by_signal
from pitbird.cli.output import is_interactive, notice, print_json, say
from pitbird.client.server import TOKEN_VARIABLE, URL_VARIABLE
from pitbird.demo.app import running_app
from pitbird.demo.process import News, running_server
from pitbird.demo.switches import Switches

UNATTENDED_S = 60

_READY = """\

The demo is ready, and the live release is {verdict}. This link signs you in, and a banner says what to try:

  {link}

  Public status page: {status_page}
  The app it watches: {app}
"""


def show(stay: bool, as_json: bool) -> int:
    notice("Starting the demo app and a server, on this machine only. Meanwhile, two canaries.\n")
    interruption = Interruption()
    with (
        interruption.caught(),
        TemporaryDirectory(prefix="pitbird-demo-") as folder,
        running_app(Switches(Path(folder))) as app,
        running_server(Path(folder), app.url) as news,
    ):
        canaries = watch_both_releases(app.url, Path(folder), as_json, interruption)
        while not interruption.signal:
            if facts := _heard(news).get("ready"):
                _report(canaries, facts)
                _announce(canaries, facts, as_json)
                _wait(news, interruption, is_attended=stay or is_interactive())
                return exit_of(canaries)
        return by_signal(interruption.signal)


def _heard(news: News) -> dict[str, Any]:
    if "progress" in (heard := news.next()):
        notice(heard["progress"])
    return heard


def _report(canaries: Canaries, facts: dict[str, Any]) -> None:
    os.environ.update({URL_VARIABLE: facts["url"], TOKEN_VARIABLE: facts["token"]})
    for settings, run in canaries:
        with reporting(settings, notice) as report:
            report(run)


def _announce(canaries: Canaries, facts: dict[str, Any], as_json: bool) -> None:
    if facts["problem"]:
        notice(f"\nThe canary plan has no baseline, so drift cannot be shown: {facts['problem']}", "yellow")
    runs = [run.summary() for _, run in canaries]
    document = facts | {"verdict": runs[0]["verdict"], "runs": runs}
    if as_json:
        print_json(document)
    else:
        say(_READY.format_map(document))


def _wait(news: News, interruption: Interruption, *, is_attended: bool) -> None:
    """A script that waits for the demo to end looks just like one that is about to open the link."""
    ends_at = math.inf if is_attended else time.monotonic() + UNATTENDED_S
    if not is_attended:
        notice(f"There is no terminal, so it ends in {UNATTENDED_S} s unless the link is opened. --stay keeps it.")
    notice("Ctrl-C stops the demo and removes its data.")
    while not interruption.signal and time.monotonic() < ends_at:
        if "opened" in news.next():
            ends_at = math.inf
    notice("Stopping the demo." if interruption.signal else "Nobody opened the link, so the demo ends.")
