"""What pages say of monitors."""

import re
from contextlib import suppress
from ipaddress import ip_network
from typing import Any, NamedTuple

from pitbird.egress.urls import host_and_port
from pitbird.monitors.quorum_words import at_location
from pitbird.monitors.views import AtLocation, LastResult, MonitorView
from pitbird.reasons import Status
from pitbird.runs.history.blocks import CODES
from pitbird.runs.history.rollup import ANSWERED
from pitbird.runs.history.views import ResultView
from pitbird.schema.tags import tag_id
from pitbird.units import counted, joined

TYPE_NAMES = {
    "http": "HTTP",
    "steps": "API steps",
    "flow": "Browser flow",
    "script": "Script",
    "heartbeat": "Heartbeat",
    "tcp": "TCP",
    "dns": "DNS",
    "tls": "TLS",
    "ping": "Ping",
}

# Quoted values are passed over whole, since they may hold these very words.
_MISMATCH = re.compile(r'([^"]*?): expected ((?:"(?:\\.|[^"\\])*+"|[^"])*?), got (.*)', re.DOTALL)
_ALLOWABLE = re.compile(r"([0-9a-f.:]+) is not a public address")


class Mismatch(NamedTuple):
    subject: str
    expected: str
    actual: str


def state_of_things(counts: dict[str, int]) -> tuple[str, str]:
    """The worst status, and one sentence."""
    total, up = sum(counts.values()), counts["up"]
    wrong = [status for status in ("down", "degraded", "unknown") if counts[status]]
    told = wrong or [status for status in ("up", "maintenance", "paused") if counts[status]]
    if up == total:
        return "up", "Your monitor is up" if up == 1 else f"All {up:,} monitors are up"
    first, *others = ((counts[status], status.replace("maintenance", "in maintenance")) for status in told)
    parts = [f"{counted(first[0], 'monitor')} {'is' if first[0] == 1 else 'are'} {first[1]}"]
    parts += (f"{count:,} {status}" for count, status in others)
    return told[0], joined(parts, len(parts))


def target_of(monitor: MonitorView) -> str:
    spec: Any = monitor.definition[monitor.type]
    if monitor.type == "heartbeat":
        return f"Expects a ping every {spec['period']}" if "period" in spec else f"Expects a ping at {spec['cron']}"
    if monitor.type == "script":
        return ", ".join(spec.get("origins", ())) or "Python tests"
    if monitor.type == "steps":
        spec = spec[0]["http"]
    if not isinstance(spec, dict):
        return str(spec)
    place = str(spec.get("url") or spec.get("host") or spec["name"])
    return host_and_port(place, spec["port"]) if "port" in spec else place


def tags_of(monitor: MonitorView) -> list[str]:
    return list(dict.fromkeys(map(tag_id, monitor.tags)))


def doubt_of(monitor: MonitorView) -> str | None:
    """Why its status is not simply what the last result said."""
    last = monitor.last_result
    if monitor.status in ("paused", "maintenance") or (last and last.status == monitor.status):
        return None
    if not last:
        return "Waiting for the first ping" if monitor.type == "heartbeat" else "Waiting for the first result"
    if monitor.status == "unknown" and any(there.status != "unknown" for there in monitor.locations):
        return "Waiting for its other locations"
    if monitor.status == "down":
        return "Working again, but not yet for long enough"
    if last.status is Status.DOWN and (monitor.status != "unknown" or last.at >= monitor.since):
        return f"Failure not yet confirmed: {last.message}"
    return "No recent result"


def result_at(there: AtLocation) -> str:
    if not (last := there.last_result):
        return "Waiting for the first result"
    message = last.message.removeprefix(at_location(there.location, ""))
    if there.status in (last.status, "paused", "maintenance"):
        return message
    if there.status == "unknown":
        return f"Does not count: {message}" if last.status is Status.DOWN else "No recent result"
    return f"Not yet confirmed: {message}"


def latency_of(result: LastResult | ResultView | None) -> float | None:
    """How long it took to time out or to be refused is no latency."""
    return result.duration_ms or None if result and CODES[result.reason] in ANSWERED else None


def mismatch_in(message: str) -> Mismatch | None:
    found = _MISMATCH.fullmatch(message)
    return Mismatch(*found.groups()) if found else None


def range_to_allow(message: str) -> str | None:
    """For `--allow-private`. None for an address that is refused whatever the options."""
    with suppress(ValueError):
        if found := _ALLOWABLE.search(message):
            return str(ip_network(found[1]))
    return None
