"""What a release is compared with."""

from statistics import median

from pitbird.guard.judge import Block, Policy
from pitbird.guard.record import Baseline
from pitbird.guard.state import State
from pitbird.guard.trail import Trail

_BLIP_FACTOR = 4
"""A step that is this many times over a limit was a blip."""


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
        if trail and (block := _without_blips(trail, state.header.policy)).requests:
            is_comparable = is_same_machine or feed.kind == "metrics"
            counts[feed.name] = block if is_comparable else Block(block.requests, block.errors)
            landed |= {feed.name: hosts} if (hosts := _hosts(trail)) else {}
    return Baseline(at=now, origin="promoted" if counts else "assumed", counts=counts, landed=landed)


def _without_blips(trail: Trail, policy: Policy) -> Block:
    """Probes speed up in a blip, so it would make a promoted release look far worse than it was."""
    blocks = [sample.canary for sample in trail.samples if sample.canary]
    means = [block.latency_sum_s / block.timed for block in blocks if block.latency_sum_s and block.timed]
    slow_s = _BLIP_FACTOR * policy.latency_limit(median(means or [0]))

    def is_blip(block: Block) -> bool:
        # Most of a step must be slow: a few slow answers are the service's usual tail.
        quick = next((count for bound, count in block.latency_buckets if bound >= slow_s), block.timed)
        return quick < block.timed / 2 or block.errors > max(1, _BLIP_FACTOR * policy.rollback_above * block.requests)

    return sum((block for block in blocks if not is_blip(block)), Block())


def _hosts(trail: Trail) -> tuple[str, ...]:
    """Only where most steps landed: a release that was briefly dead must not make its sign-in page usual."""
    hosts = [host for sample in trail.samples for host in sample.landed]
    return tuple(sorted(host for host in set(hosts) if hosts.count(host) * 2 >= len(trail.samples)))
