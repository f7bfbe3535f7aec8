"""Drills a manifest through the command, and pastes its suggestions as a user would."""

from copy import deepcopy

import yaml

from tests.support.checking import write_manifest
from tests.support.command import run_pitbird


def drill(monitors, *arguments, env=None):
    write_manifest({"monitors": monitors})
    return run_pitbird("drill", "checks", "--json", *arguments, env=env)


def check(monitors, env=None):
    write_manifest({"monitors": monitors})
    return {row["id"]: row for row in run_pitbird("check", "--json", env=env).json["results"]}


def pasted(monitors, report):
    monitors = deepcopy(monitors)
    for drilled in report["checks"]:
        monitor = monitors[drilled["id"]]
        for paste in drilled["paste"]:
            block = yaml.safe_load(paste["yaml"])
            holder = monitor["steps"][paste["step"] - 1] if paste["step"] else monitor
            (monitor["flow"] if "outcomes" in block else holder).update(block)
    return monitors


def trials(report, check_id):
    (drilled,) = (one for one in report["checks"] if one["id"] == check_id)
    return drilled["trials"]


def outcomes(report, check_id):
    return {trial["fault"]: trial["outcome"] for trial in trials(report, check_id)}


def assert_rises_as_reported(monitors, env=None):
    """Returns the reports from before and after."""
    before = drill(monitors, env=env).json
    improved = pasted(monitors, before)
    assert {row["status"] for row in check(improved, env).values()} == {"up"}
    after = drill(improved, env=env).json
    assert [one["recall"] for one in after["checks"]] == [one["recall_with_suggestions"] for one in before["checks"]]
    assert after["recall"] == before["recall_with_suggestions"] > before["recall"]
    return before, after
