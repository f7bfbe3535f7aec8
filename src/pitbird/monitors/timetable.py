"""When a monitor is due. All times are seconds since 1970."""

from hashlib import blake2b


def phase_of(project: str, monitor_id: str) -> float:
    """From 0 to 1: where in its interval a monitor is due. It spreads the load, and survives a restart."""
    return int.from_bytes(blake2b(f"{project}/{monitor_id}".encode(), digest_size=4).digest()) / 2**32


def next_slot(every: float, phase: float, after: float) -> float:
    return after + every - (after - phase * every) % every
