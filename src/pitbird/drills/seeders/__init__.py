"""Finds where a change can take a defect of a given class, and writes that defect."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from pitbird.drills.defects import Defect, DefectClass
from pitbird.drills.seeders import bypass_flag, defensive_check, dropped_entry, hollow_test, second_spelling
from pitbird.drills.seeders.languages import is_test
from pitbird.drills.seeders.runners import single_test_command
from pitbird.drills.seeders.source import Seed, Source, read

__all__ = ["defects_in", "is_test", "single_test_command"]

_SEEDERS: dict[DefectClass, Callable[[Source, random.Random], Iterator[Seed]]] = {
    DefectClass.HOLLOW_TEST: hollow_test.seeds,
    DefectClass.DROPPED_ENTRY: dropped_entry.seeds,
    DefectClass.BYPASS_FLAG: bypass_flag.seeds,
    DefectClass.SECOND_SPELLING: second_spelling.seeds,
    DefectClass.DEFENSIVE_CHECK: defensive_check.seeds,
}


def defects_in(
    root: Path, touched: Mapping[str, Sequence[tuple[int, int]]], kind: DefectClass, rng: random.Random
) -> Iterator[Defect]:
    """Candidates, the most plausible first. `touched` gives each changed file's changed lines, counted from 1."""
    found = [
        (path, source, seed)
        for path in sorted(touched)
        if is_test(path) == (kind is DefectClass.HOLLOW_TEST) and (source := read(root, root / path, touched[path]))
        for seed in _SEEDERS[kind](source, rng)
    ]
    rng.shuffle(found)
    for path, source, seed in sorted(found, key=lambda candidate: _rank(*candidate[1:])):
        text = source.edited(seed.edits)
        if source.parses(text):
            symbols = tuple(filter(None, seed.symbols))
            yield Defect(kind, {path: source.encoded(text)}, path, symbols, seed.rule, seed.subject)


def _rank(source: Source, seed: Seed) -> tuple[bool, bool, int, bool]:
    on_a_touched_line = source.touches(seed.site)
    near = on_a_touched_line or source.touches(source.function_at(seed.site))
    return not near, any(map(source.overflows, seed.edits)), seed.doubt, not on_a_touched_line
