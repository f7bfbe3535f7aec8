"""Finds where a change can take a defect of a given class, and writes that defect."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from pitbird.drills.defects import Defect, DefectClass
from pitbird.drills.seeders import bypass_flag, defensive_check, dropped_entry, hollow_test, second_spelling
from pitbird.drills.seeders.languages import is_test
from pitbird.drills.seeders.runners import single_test_command
from pitbird.drills.seeders.source import Checkout, Seed, Source

__all__ = ["defects_in", "is_test", "single_test_command"]

# A drill takes only a few seeds, so a large change or file is not searched to its end.
_FILES_AT_ONCE, _SEEDS_PER_FILE = 30, 30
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
    paths = sorted(path for path in touched if is_test(path) == (kind is DefectClass.HOLLOW_TEST))
    rng.shuffle(paths)
    for first in range(0, len(paths), _FILES_AT_ONCE):
        batch = {path: touched[path] for path in paths[first : first + _FILES_AT_ONCE]}
        checkout = Checkout(root, batch)
        found = [
            (path, source, seed)
            for path in batch
            if (source := checkout.read(root / path))
            for seed in islice(_SEEDERS[kind](source, rng), _SEEDS_PER_FILE)
        ]
        rng.shuffle(found)
        for path, source, seed in sorted(found, key=lambda candidate: _rank(*candidate[1:])):
            text = source.edited(seed.edits)
            if source.parses(text):
                symbols = tuple(filter(None, seed.symbols))
                yield Defect(kind, {path: source.encoded(text)}, path, symbols, seed.rule, seed.subject)


def _rank(source: Source, seed: Seed) -> tuple[bool, bool, int, bool]:
    overflows = any(map(source.overflows, seed.edits))
    return not source.is_near(seed.site), overflows, seed.doubt, not source.touches(seed.site)
