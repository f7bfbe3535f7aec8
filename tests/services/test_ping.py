"""Each ping runs in a network namespace of its own, whose loopback the test may configure."""

import json
import shlex
import subprocess

import pytest

from tests.services.programs import program_path
from tests.support.checking import write_manifest
from tests.support.command import PITBIRD

NO_RAW_SOCKETS = "setpriv --bounding-set -net_raw"


@pytest.mark.parametrize(
    ("set_up", "prefix", "expected"),
    [
        ("true", "", (0, "up", "ok")),
        ("echo 0 0 > /proc/sys/net/ipv4/ping_group_range", NO_RAW_SOCKETS, (0, "up", "ok")),
        ("echo 1 > /proc/sys/net/ipv4/icmp_echo_ignore_all", "", (1, "down", "no_reply")),
        ("true", NO_RAW_SOCKETS, (3, "unknown", "no_permission")),
        ("ip link set lo down && ip address flush lo", "", (3, "unknown", "local_network")),
    ],
    ids=["root", "ping socket", "no reply", "no right", "no network"],
)
def test_a_ping_tells_the_targets_silence_from_our_own_trouble(set_up, prefix, expected):
    write_manifest("monitors: {it: {ping: 127.0.0.1, timeout: 2s}}")
    script = f"{program_path('ip')} link set lo up && {set_up} && {prefix} {shlex.join(PITBIRD)} check --json"
    process = subprocess.run(
        [program_path("unshare"), "--map-root-user", "--net", "sh", "-c", script], capture_output=True, text=True
    )
    assert process.stdout, process.stderr
    (result,) = json.loads(process.stdout)["results"]
    assert (process.returncode, result["status"], result["reason"]) == expected
