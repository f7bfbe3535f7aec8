"""Scores the drift radar on the corpus, beside one hash over the whole DOM. README.md has the format."""

import argparse
import asyncio
import os
import pkgutil
import sys
from importlib import import_module
from tempfile import TemporaryDirectory
from unittest.mock import patch

from bench.drift_corpus.trials import trials_of

SETS = ("tuning", "held_out")


def apps_in(name):
    module = import_module(f"{__package__}.{name}")
    if not hasattr(module, "__path__"):
        return [module]
    inner = (found.name for found in pkgutil.iter_modules(module.__path__) if not found.name.startswith("_"))
    return [import_module(f"{module.__name__}.{one}") for one in inner]


async def score(name, unchanged_only):
    trials = []
    for app in apps_in(name):
        async for trial in trials_of(app, {} if unchanged_only else app.CHANGES):
            trials.append(trial)
            mark = "ok" if trial.flagged == (trial.label == "real") else "WRONG"
            print(
                f"{mark:5} {trial.label:8} {app.__name__.rpartition('.')[2]}.{trial.change}: {trial.said}", flush=True
            )
    return trials


def rates(name, trials):
    for method, field in (("pitbird", "flagged"), ("whole-DOM hash", "dom_differs")):
        flags = ([getattr(one, field) for one in trials if one.label == label] for label in ("real", "harmless"))
        yield f"| {name} | {method} | " + " | ".join(f"{sum(some)} of {len(some)}" for some in flags) + " |"


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=SETS, help="a set, or SET.APP")
    parser.add_argument("--unchanged", action="store_true", help="only check that each unchanged app passes its flow")
    options = parser.parse_args(arguments)
    with TemporaryDirectory() as home, patch.dict(os.environ, PITBIRD_HOME=home):
        scored = {name: asyncio.run(score(name, options.unchanged)) for name in options.names}
    print("\n| Set | Method | Real changes found | Harmless changes flagged |\n|---|---|---|---|")
    for name, trials in scored.items():
        print("\n".join(rates(name, trials)))


if __name__ == "__main__":
    main(sys.argv[1:])
