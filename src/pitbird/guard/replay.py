"""Reads recorded watches, one JSON object a line, and judges them."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, get_args

from pitbird.errors import InputError
from pitbird.guard.judge import Block, Conclusion, Judge, Policy, Source, Step
from pitbird.guard.judge.blocks import read_amount, refuse_misspelled
from pitbird.units import format_size

MAX_LINE_BYTES = 64_000_000
SHORTEST_MEAN_STEP_S = 0.1

_KEYS = ("id", "source", "step_s", "history", "canary", "control")


@dataclass(frozen=True, slots=True)
class Watch:
    """All that one source saw."""

    id: str | int
    steps: tuple[Step, ...]
    history: Block | None = None
    source: Source = "metrics"

    def judge(self, policy: Policy) -> Conclusion:
        judge = Judge(policy, self.history, self.source)
        for step in self.steps:
            if judge.feed(step).rollback:
                break
        return judge.conclude()

    @classmethod
    def from_json(cls, data: object) -> "Watch":
        """Raises ValueError with a sentence for the user."""
        if not isinstance(data, dict):
            raise ValueError("expected one watch on each line, as an object with id, step_s and canary")
        refuse_misspelled(data, _KEYS)
        if type(data.get("id")) not in (str, int):
            raise ValueError("id must be given, as text or a whole number")
        source = data.get("source", "metrics")
        if source not in get_args(Source):
            raise ValueError(f'source must be "probes" or "metrics", got {source!r:.40}')
        return cls(data["id"], _read_steps(data), _read_block(data.get("history"), "history"), source)


def read_watches(path: Path) -> Iterator[Watch]:
    """Holds one line in memory at a time. Raises InputError, naming the line, on reaching a bad one."""
    is_empty = True
    try:
        with path.open("rb") as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES + 1), b""), start=1):
                try:
                    if text := _decode(line):
                        is_empty = False
                        yield Watch.from_json(_parse(text))
                except ValueError as error:
                    raise InputError(f"{path}:{number}: {error}", code="invalid_file") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", code="invalid_file") from None
    if is_empty:
        raise InputError(f"{path} holds no watches.", code="invalid_file")


def result_line(watch_id: str | int, conclusion: Conclusion) -> dict[str, Any]:
    """What `pitbird guard replay --json` prints for a watch."""
    at_s = round(conclusion.at_s, 3)
    return {"id": watch_id, "decision": conclusion.decision, "at_s": int(at_s) if at_s % 1 == 0 else at_s}


def _decode(line: bytes) -> str:
    if len(line) > MAX_LINE_BYTES:
        raise ValueError(f"the line is longer than {format_size(MAX_LINE_BYTES)}")
    try:
        return line.decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise ValueError("holds a byte that is not UTF-8 text; save the file as UTF-8") from None


def _parse(text: str) -> object:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON at column {error.colno}: {error.msg}; each watch takes one line") from None
    except RecursionError:
        raise ValueError("nested too deeply to be a watch") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        repeated, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise ValueError(f"duplicate key {repeated!r:.40}")
    return mapping


def _read_steps(data: dict[str, Any]) -> tuple[Step, ...]:
    canary = _read_blocks(data.get("canary"), "canary")
    control = [None] * len(canary) if data.get("control") is None else _read_blocks(data["control"], "control")
    given = data.get("step_s")
    lengths = [read_amount(each, "step_s") for each in (given if isinstance(given, list) else [given] * len(canary))]
    for name, values in (("control", control), ("step_s", lengths)):
        if len(values) != len(canary):
            raise ValueError(f"{name} has a length of {len(values)}, but canary has a length of {len(canary)}")
    if sum(lengths) < SHORTEST_MEAN_STEP_S * len(lengths) - 1e-6:
        raise ValueError(f"step_s must be at least {SHORTEST_MEAN_STEP_S} on average")
    return tuple(map(Step, lengths, canary, control))


def _read_blocks(data: object, name: str) -> list[Block | None]:
    if not isinstance(data, list):
        raise ValueError(f"{name} must be a list of blocks, with null for a gap")
    return [_read_block(item, f"{name}[{index}]") for index, item in enumerate(data)]


def _read_block(data: object, place: str) -> Block | None:
    try:
        return None if data is None else Block.from_json(data)
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None
