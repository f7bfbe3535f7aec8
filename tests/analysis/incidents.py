"""Incidents as their events, on the structure of the shipped example or a variation of it."""

import json
from pathlib import Path

import yaml

from pitbird.analysis.loading import load_description
from pitbird.analysis.report import analyze, as_json

EXAMPLE = Path(__file__).parents[2] / "examples" / "late-rollback.yaml"
CORRECT = "PRESENT_AND_CORRECT"


def event(text):
    """`14:42 5.2%` is a reading, `14:57 CA-1` an action and `14:55 FC-2` a delivery. `key=value` adds a key."""
    at, *words = text.split()
    keys = dict(word.split("=") for word in words if "=" in word)
    for word in (word for word in words if "=" not in word):
        kind = {"CA": "action", "FC": "delivered"}.get(word[:2])
        keys = ({kind: word} if kind else {"signal": "error_rate", "value": word}) | keys
    return {"at": at, **keys}


def report(events, **changes):
    """A change to a section, such as `actions`, adds or replaces its entries."""
    data = yaml.safe_load(EXAMPLE.read_text()) | {"events": [event(text) for text in events.split(",") if text]}
    for key, change in changes.items():
        data[key] = data[key] | change if isinstance(data.get(key), dict) else change
    Path("incident.json").write_text(json.dumps(data))
    return as_json(analyze(load_description(Path("incident.json"))))


def rows(analysis):
    return {row["id"]: row for row in analysis["classifications"]}


def verdict(element, events, **changes):
    row = rows(report(events, **changes))[element]
    return row["class"], row["confidence"]


def automatic(**keys):
    return {"CA-1": {"by": "canary", "does": "rollback", "when": {"signal": "error_rate", "above": "5%"}} | keys}
