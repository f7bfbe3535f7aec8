"""Simulated agents, all in one process: the real agent's polling, syncing, timetable and outbox, with made-up checks.

`python -m bench.fleet.agents URL` reads a token from each line of its input.
"""

import asyncio
import gc
import logging
import random
import secrets
import sys
import time
from pathlib import Path

from pitbird.agent.clock import ServerClock
from pitbird.agent.contact import Contact
from pitbird.agent.link import Link
from pitbird.agent.outbox import Outbox
from pitbird.agent.rota import Rota
from pitbird.agent.settings import Settings
from pitbird.checks.result import Result
from pitbird.client.server import server_at
from pitbird.egress.http import HttpClient
from pitbird.egress.messages import Timings
from pitbird.egress.network import Network
from pitbird.fleet.protocol import Assignment
from pitbird.reasons import Reason
from pitbird.runs.reachability import reachability_of

HEALTHY, FAILING, FLAPPING = "healthy", "failing", "flapping"
"""What a monitor's id starts with. One that flaps is down for two of its intervals in four."""

_ROOM = 1000


class MadeUpChecks:
    def forget(self, monitor: int) -> None:
        """Nothing was prepared."""

    async def run(self, assignment: Assignment, *, retry_rejected: bool) -> Result:
        name, took = assignment.id, random.uniform(0.01, 0.2)
        is_in_a_flap = name.startswith(FLAPPING) and (time.time() / assignment.every / 4 + assignment.phase) % 1 < 0.5
        if name.startswith(FAILING) or is_in_a_flap:
            return Result(Reason.CONNECT, "connection refused", duration=took)
        return Result(Reason.OK, "200 OK", Timings(*4 * [took / 4]), duration=took)


async def serve(url: str, token: str) -> None:
    with HttpClient(Network()) as http, reachability_of(()) as reachability:
        link, clock = Link(Settings(server_at(url, token), Path()), http), ServerClock()
        outbox = Outbox(link, secrets.token_hex(12), clock)
        rota = Rota(MadeUpChecks(), outbox, clock, reachability, _ROOM, browsers=1)
        contact = Contact(link, rota, outbox, clock)
        await asyncio.gather(contact.keep_polling(), contact.keep_syncing(), rota.keep_ticking(), outbox.keep_sending())


async def main(url: str) -> None:
    await asyncio.gather(*(serve(url, token) for token in sys.stdin.read().split()))


if __name__ == "__main__":
    logging.basicConfig(format="An agent: %(message)s")
    # A full collection over every agent's monitors would hold up all of them, as none would a real one.
    gc.set_threshold(10_000, 50, 10_000)
    asyncio.run(main(sys.argv[1]))
