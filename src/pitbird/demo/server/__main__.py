"""Takes a folder, a listening socket and the app's URL. Prints its news as JSON, and ends when its input does."""

import json
import logging
import os
import shutil
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread

import uvloop

from pitbird.accounts import members
from pitbird.accounts.organisations import ensure_project
from pitbird.accounts.people import add_person
from pitbird.accounts.roles import Role
from pitbird.accounts.scope import Actor
from pitbird.accounts.tokens import create_token
from pitbird.client.connection import Connection
from pitbird.client.server import Server
from pitbird.demo.server.pages import Demo, add_to_the_web_app
from pitbird.demo.server.seeding import keep_pinging, seed
from pitbird.demo.switches import Switches
from pitbird.errors import PitbirdError
from pitbird.installation.settings import Settings, parse_allowed_range
from pitbird.server.serving import serve
from pitbird.server.storage import open_database


def main(folder: Path, listener: socket.socket, app_url: str) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.ERROR)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    settings = Settings(folder / "data", url, (parse_allowed_range("127.0.0.1/32"),), cookie_prefix="pitbird_demo")
    person, token = _open_an_account(settings)
    demo = Demo(person, app_url, Switches(folder))
    add_to_the_web_app(demo, lambda: _tell(opened=True))
    unwanted = Event()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # Until the server has a handler of its own.
    seeding = Thread(target=_seed, args=(demo, Server(url, token), folder), daemon=True)
    try:
        Thread(target=_stop_when_input_ends, args=(unwanted,), daemon=True).start()
        uvloop.run(serve(settings, listener, lambda _: seeding.start()))
    finally:
        if unwanted.is_set():  # The command may have been killed, and then nobody else clears up.
            shutil.rmtree(folder, ignore_errors=True)


def _open_an_account(settings: Settings) -> tuple[Actor, str]:
    """It has no password, so the link is the only way in."""
    with open_database(settings.data) as database, database.writing() as tx:
        scope = ensure_project(tx, "Demo")
        person = add_person(tx, "demo@pitbird.example", "Demo account", None, is_vouched_for=True)
        members.admit(tx, scope.organisation, person, Role.OWNER)
        return person, create_token(tx, scope, "pitbird demo", Role.OWNER)


def _seed(demo: Demo, server: Server, folder: Path) -> None:
    with Connection(server) as connection:
        try:
            seeded = seed(connection, demo.app_url, folder, lambda text: _tell(progress=text))
        except Exception as error:
            _tell(failure=error.message if isinstance(error, PitbirdError) else repr(error))
            return
        demo.status_page, demo.problem = seeded.status_page, seeded.problem
        links = {"link": f"{server.url}/demo/enter/{demo.secret}", "url": server.url, "status_page": demo.status_page}
        _tell(ready=links | {"app": demo.app_url, "token": server.token, "problem": demo.problem})
        keep_pinging(connection, seeded.ping_url, demo.switches)


def _tell(**news: object) -> None:
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), f"{json.dumps(news)}\n".encode())


def _stop_when_input_ends(unwanted: Event) -> None:
    os.read(sys.stdin.fileno(), 1)
    unwanted.set()
    os.kill(os.getpid(), signal.SIGTERM)


main(Path(sys.argv[1]), socket.socket(fileno=int(sys.argv[2])), sys.argv[3])
