"""Kills `pitbird serve` at random moments, while clients write and targets flap. `python -m bench.kills`.

A tenth of the kills meet a first start, each in a new folder, between the making of its database and its first answer.
The rest meet one installation: a tenth as it starts, and the others once it answers. It is started again at once.
It exits 1 if the database does not open, a write or an alert is lost, or a child outlives the server.
"""

import argparse
import random
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bench.kills.clients import Outages, Writers
from bench.process import adopt_orphans, name_of, of_each, orphans, trees
from bench.repeating import repeating
from pitbird.db.vault import Vault
from pitbird.server.storage import DATABASE_FILE, KEYS_FILE
from tests.support.server import Server, eventually
from tests.support.site import Site

CHILDREN_END_WITHIN_S, ALERTS_ARRIVE_WITHIN_S = 5, 120
LIVES_FOR_STARTS, LIVES_AT_MOST_S = 2, 10
"""Its longest life is measured by its start, so that a slower machine gets as much done in one."""


class Killer:
    def __init__(self, folder: Path, seed: int) -> None:
        self.found: list[str] = []
        self.kills: Counter[str] = Counter()
        self.children_met: Counter[str] = Counter()
        self.longest_orphan = (0.0, "none")
        """Its seconds and its name."""
        self._folder, self._chance, self._servers = folder, random.Random(seed), []
        self._orphaned_at: dict[int, float] = {}

    @contextmanager
    def server(self) -> Iterator[Server]:
        self._servers.append(server := Server(self._folder / str(len(self._servers))))
        try:
            yield server.launch()
        finally:
            server.close()

    def time_orphans(self) -> None:
        now = time.monotonic()
        alive = orphans(server.process.pid for server in self._servers[-1:] if server.process)
        self._orphaned_at = {pid: self._orphaned_at.get(pid, now) for pid in alive}
        ages = of_each(lambda pid: (now - self._orphaned_at[pid], name_of(pid)), alive)
        self.longest_orphan = max([self.longest_orphan, *ages])

    def first_starts(self, kills: int) -> None:
        takes_s = 0.0
        for _ in range(kills + 1):  # The first is only timed.
            with self.server() as server:
                eventually((server.data / DATABASE_FILE).exists, within=90)
                began = time.monotonic()
                if takes_s:
                    self._kill(server, takes_s, "in a first start")
                    server.launch()
                self._check_integrity(server.await_answer())
                takes_s = takes_s or time.monotonic() - began

    def lives(self, server: Server, writers: Writers, kills: int) -> None:
        start_s = 1.0
        for _ in range(kills):
            if self._chance.random() < 0.1:
                self._kill(server, start_s, "in a start")
            else:
                began = time.monotonic()
                server.await_answer()
                start_s = time.monotonic() - began
                self._kill(server, min(LIVES_FOR_STARTS * start_s, LIVES_AT_MOST_S), "at work")
            self.look_for_losses(server, writers)
            server.launch()
        server.await_answer()

    def _kill(self, server: Server, within_s: float, when: str) -> None:
        time.sleep(self._chance.uniform(0, within_s))
        assert server.process.poll() is None, server.log
        self.children_met.update(set(of_each(name_of, trees([server.process.pid])[1:])))
        server.kill()
        self.kills[when] += 1
        print(f"Kill {self.kills.total()}, and {len(self.found)} findings so far", end="\r", file=sys.stderr)

    def _check_integrity(self, server: Server) -> None:
        with _reading(server) as database:
            if (verdict := database.execute("PRAGMA integrity_check").fetchall()) != [("ok",)]:
                self.found.append(f"the database is damaged: {verdict}")

    def look_for_losses(self, server: Server, writers: Writers) -> None:
        self._check_integrity(server)
        with _reading(server) as database:
            self.found += writers.losses(database, Vault(server.data / KEYS_FILE))


def _reading(server: Server) -> closing[sqlite3.Connection]:
    """Only, so that the next server meets the files as the kill left them."""
    return closing(sqlite3.connect(f"{(server.data / DATABASE_FILE).as_uri()}?mode=ro", uri=True))


def _alerts_astray(server: Server, outages: Outages) -> list[str]:
    deadline = time.monotonic() + ALERTS_ARRIVE_WITHIN_S
    with _reading(server) as database:
        while (astray := outages.wind_up(database)) and time.monotonic() < deadline:
            time.sleep(1)
    return astray


def kill_run(killer: Killer, kills: int) -> None:
    with closing(Site()) as site, killer.server() as server:
        api = server.await_answer().client()
        writers, outages = Writers(api, site), Outages(api, site)
        with writers.writing(), repeating(0.5, outages.go_on):
            killer.lives(server, writers, kills - kills // 10)
        killer.look_for_losses(server, writers)
        killer.found += [*_alerts_astray(server, outages), *writers.refusals]
    killer.first_starts(kills // 10)
    deliveries = [one["delivery_id"] for one in outages.hook.received]
    alerts = {one["id"] for one in outages.hook.alerts("alert.opened")}
    print("Kills:", _listed(killer.kills))
    print("Kills that met a child, by its name:", _listed(killer.children_met))
    print("Acknowledged:", _listed(writers.done))
    print(f"{outages.begun.total()} lasting outages, and {len(alerts)} alerts with those of the brief ones.")
    print(f"{len(deliveries)} deliveries, of which {len(deliveries) - len(set(deliveries))} came again under their id.")


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{times:,} {what}" for what, times in counts.most_common())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    adopt_orphans()
    with tempfile.TemporaryDirectory() as folder:
        killer = Killer(Path(folder), asked.seed)
        with repeating(0.1, killer.time_orphans):
            kill_run(killer, asked.kills)
    orphan_s, name = killer.longest_orphan
    print(f"A child outlived its server by {orphan_s:.1f} s at most ({name}).")
    if orphan_s > CHILDREN_END_WITHIN_S:
        killer.found.append("a child outlived its server for too long")
    print("\n".join(dict.fromkeys(killer.found)) or "The database opened every time, and nothing was lost.")
    return int(bool(killer.found))


if __name__ == "__main__":
    sys.exit(main())
