"""Reads Server-Sent Events."""

import json
from contextlib import contextmanager
from typing import NamedTuple


class Event(NamedTuple):
    id: int
    type: str
    data: dict


def events_in(lines):
    fields = {}
    for line in lines:
        if line:
            name, _, value = line.partition(": ")
            fields[name] = value
        elif "event" in fields:
            yield Event(int(fields["id"]), fields["event"], json.loads(fields["data"]))
            fields = {}


@contextmanager
def listening(api, after=None, **params):
    headers = {} if after is None else {"Last-Event-ID": str(after)}
    with api.stream("GET", "/api/events", headers=headers, params=params) as response:
        assert response.status_code == 200
        assert response.headers["content-type"].startswith("text/event-stream")
        yield events_in(response.iter_lines())
