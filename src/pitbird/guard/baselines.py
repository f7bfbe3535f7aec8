"""What a release is compared with."""

from pitbird.guard.judge import Block
from pitbird.guard.record import Baseline
from pitbird.guard.state import State
from pitbird.guard.trail import Trail


def measured(state: State, is_first: bool, now: float) -> Baseline:
    """Before a first deploy everything fails, which must not excuse the release."""
    trails = {} if is_first else state.measured
    counts = {name: trail.total() for name, trail in trails.items() if trail.requests}
    landed = {name: hosts for name, trail in trails.items() if (hosts := _hosts(trail))}
    return Baseline(at=now, origin="measured" if counts else "assumed", counts=counts, landed=landed)


def promoted(then: State | None, state: State, is_same_machine: bool, now: float) -> Baseline:
    """A probe's latency is mostly distance, so another machine's says nothing about this one's."""
    counts: dict[str, Block] = {}
    landed: dict[str, tuple[str, ...]] = {}
    for feed in state.header.feeds:
        trail = then.trails.get(feed.name) if then else None
        if trail and (block := trail.total_without_blips(state.header.policy.rollback_above)).requests:
            is_comparable = is_same_machine or feed.kind == "metrics"
            counts[feed.name] = block if is_comparable else Block(block.requests, block.errors)
            landed |= {feed.name: hosts} if (hosts := _hosts(trail)) else {}
    return Baseline(at=now, origin="promoted" if counts else "assumed", counts=counts, landed=landed)


def _hosts(trail: Trail) -> tuple[str, ...]:
    """Only where most steps landed: a release that was briefly dead must not make its sign-in page usual."""
    hosts = [host for sample in trail.samples for host in sample.landed]
    return tuple(sorted(host for host in set(hosts) if hosts.count(host) * 2 >= len(trail.samples)))
