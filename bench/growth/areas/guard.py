"""Long watches, many guarded checks, many deployments and large incidents."""

import random
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from bench.growth.cases import Case, command, request
from bench.process import run
from pitbird.client.server import Server as Address
from pitbird.deployments.tables import deployments
from pitbird.guard.judge import Block
from pitbird.guard.lineage import Ids
from pitbird.guard.record import Baseline, Decided, Event, Feed, Finished, Phase, Reading, Sample, spell_time
from pitbird.guard.record_file import line_of
from pitbird.guard.remote.calls import Calls, Lease
from pitbird.guard.remote.protocol import Beat
from pitbird.guard.store import Store
from pitbird.server.storage import open_database
from tests.guard.timelines import header
from tests.support.server import Api, Server
from tests.support.site import free_port

_START = 1_790_000_000
# What a running guard does besides probing: after each reading it judges, looks for alarms and tells its progress.
_FOLLOW = """
import sys
from pathlib import Path
from pitbird.guard import alarms, controller, narration, pace
from pitbird.guard.store import Watch

header, *lines = Path(sys.argv[1]).read_bytes().splitlines(keepends=True)
Path("record.ndjson").write_bytes(header)
watch = Watch(Path())
narrator = narration.Narrator(watch.file.read(), print)
with open("record.ndjson", "ab", buffering=0) as file:
    for line in lines[:-2]:
        file.write(line)
        state = watch.state()
        narrator.catch_up(watch.file.read(), state)
        list(controller.crossings(state, 0)), controller.decide(state, 0, None), list(alarms.guard_alarms(state, 0))
        pace.fast_rates(state, state.trails)
"""


def promoted_watch(minutes: int, checks: int) -> list[Event]:
    """Five probes a step, of which one in 200 fails."""
    rng, names, end = random.Random(1), [f"check-{number}" for number in range(checks)], _START + minutes * 60

    def block(requests: int, errors: int) -> Block:
        return Block.of_probes(requests, errors, [rng.lognormvariate(-2.5, 0.3) for _ in range(requests - errors)])

    samples = [Sample(seconds=5, canary=block(5, int(number < 5))) for number in range(200)]
    feeds = [Feed(name=name, kind="probes", control=False) for name in names]
    return [
        header(at=_START, duration_s=minutes * 60, feeds=feeds),
        Baseline(at=_START, origin="promoted", counts=dict.fromkeys(names, block(600, 3))),
        Phase(at=_START, phase="watch"),
        *(
            Reading(at=at, phase="watch", seconds=5, samples={name: rng.choice(samples) for name in names})
            for at in range(_START + 5, end + 1, 5)
        ),
        Decided(at=end, decision="promote", reason="few failed"),
        Finished(at=end, outcome="promoted", reason="few failed", decided_after_s=minutes * 60),
    ]


def incident(elements: int, events: int) -> str:
    """Each action has its own channel, and all watch one signal, which crosses its limit again and again."""
    lines = ["process: Shop", "controllers:"]
    lines += [f"  c{number}: {{kind: automated}}" for number in range(elements)]
    lines += ["actions:"]
    lines += [f"  a{n}: {{by: c{n}, does: rollback, when: {{signal: errors, above: 5%}}}}" for n in range(elements)]
    lines += ["feedback:"]
    lines += [f"  f{number}: {{signal: errors, to: c{number}, every: 60s}}" for number in range(elements)]
    lines += ["events:"]
    for number in range(events):
        reading = f"signal: errors, value: {9 if number % 300 > 200 else 1}%"
        what = (reading, f"delivered: f{number % elements}", f"action: a{number % elements}")
        lines.append(f"  - {{at: '{spell_time(_START + number * 10)}', {what[number % 2 + (number % 50 == 1)]}}}")
    return "\n".join(lines)


def upload(api: Api, name: str, events: list[Event]) -> str:
    lease = Lease.new(f"dep_{name}_watch")
    with closing(Calls(Address(str(api.base_url).rstrip("/"), api.token), name)) as calls:
        calls.open(lease, events[0], ids={"name": "v2"})
        calls.send(lease.id, Beat(holder=lease.holder), events)
    return lease.id


def multiply(server: Server, id: str, count: int) -> None:
    with open_database(server.data) as database, database.writing() as tx:
        row = tx.first(deployments.select().where(deployments.c.id == id))._asdict()
        del row["key"]
        tx.execute_many(deployments.insert(), [row | {"id": f"dep_copy_{number}"} for number in range(count)])


def rollback_after(folder: Path, events: list[Event]):
    """Its command fails, so that no time goes on verifying. It ends with the report."""
    url, state = f"http://127.0.0.1:{free_port()}/", folder / "state"
    watch = Store(state / "long").create(events[0].model_copy(update={"guard": url}), Ids(name="v2"))
    watch.file.append(*events[1:])
    watch.running.release()
    options = ("--rollback", "false", "--state", str(state))
    return command(folder, "guard", "rollback", url, *options, env={"PITBIRD_HOME": str(folder / "home")}, exits=6)


def cases(folder: Path, scale: int) -> Iterator[Case]:
    long, wide = promoted_watch(30 * scale, 1), promoted_watch(10, 5 * scale)
    for name, events in (("long", long), ("wide", wide)):
        (folder / f"{name}.ndjson").write_bytes(b"".join(map(line_of, events)))
    (folder / "incident.yaml").write_text(incident(5 * scale, 2000 * scale))
    minutes, checks = f"{30 * scale} minutes", f"{5 * scale} checks for 10 minutes"

    def follow(name: str):
        return lambda: run([sys.executable, "-c", _FOLLOW, f"{name}.ndjson"], folder)

    yield Case("A long watch, without its probes", "The guard", minutes, follow("long"), 1)
    yield Case("A watch of many checks, without its probes", "The guard", checks, follow("wide"), 1)
    yield Case("Replay a long watch", "CLI", minutes, command(folder, "guard", "replay", "long.ndjson"), 1)
    yield Case("Analyse a watch of many checks", "CLI", checks, command(folder, "analyze", "wide.ndjson"), 1)
    yield Case("Roll back by hand after a long watch", "CLI", minutes, rollback_after(folder, long), 1)
    size = f"{5 * scale} controllers, {2000 * scale:,} events"
    yield Case("Analyse a description", "CLI", size, command(folder, "analyze", "incident.yaml"), 1)

    server = Server(folder / "server").start()
    try:
        api = server.client()
        id = upload(api, "long", long)
        multiply(server, id, 1000 * scale)
        api.get(f"/deploys/{id}")
        many = f"{1000 * scale:,} deployments"
        for feature, interface, size, path in (
            ("A long watch", "Page", minutes, f"/deploys/{id}"),
            ("A long watch", "API", minutes, f"/api/deployments/{id}"),
            ("Deployments, by a rare outcome", "Page", many, "/deploys?outcome=frozen"),
            ("A guard's history", "API", many, "/api/deployments/lineage?guard=long"),
        ):
            yield Case(feature, interface, size, request(server, lambda path=path: api.get(path)))
    finally:
        server.close()
