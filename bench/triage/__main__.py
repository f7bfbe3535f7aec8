"""How often `pitbird sre triage` puts the true cause first, on ten incidents that are staged side by side.

The server has no model. A cause is right if its kind and its subject both are. Each report goes to standard error as
a line of JSON. It needs Linux, for its loopback addresses, and a browser.

`python -m bench.triage [--tuned] [CASE...]` runs the held-out ten, or with `--tuned` the ten that triage was tuned on.
"""

import argparse
import json
import sys
import tempfile
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.triage import cases as tuned_cases
from bench.triage import faults, held_out_cases, held_out_faults
from bench.triage.cases import Case
from bench.triage.company import NETWORK
from bench.triage.stage import Stage, StagingError
from tests.support.server import LOOPBACK, Server

READING_THE_PAGE_S = 15
FAULTS = faults.FAULTS | held_out_faults.FAULTS


@dataclass(frozen=True)
class Answer:
    truth: str
    first: str
    rank: int | None


def judge(kind: str, subject: str, causes: list[Any]) -> Answer:
    ranks = (
        rank
        for rank, cause in enumerate(causes, 1)
        if cause["kind"] == kind and subject in (cause["subject"]["id"], cause["subject"]["name"])
    )
    first = "none"
    if causes:
        first = f"{causes[0]['kind']} {causes[0]['subject']['id']} ({causes[0]['confidence']})"
    return Answer(f"{kind} {subject}", first, next(ranks, None))


def play(case: Case, stage: Stage) -> Answer:
    with stage:
        FAULTS[case.name](stage)
        stage.wait("the alerts", lambda: all(map(stage.incident_of, case.failing)))
        time.sleep(READING_THE_PAGE_S)
        unwell = stage.unwell()
        if set(unwell) - stage.noisy != set(case.failing):
            raise StagingError(f"other monitors fail than designed: {unwell}")
        report = json.loads(stage.pitbird("sre", "triage", stage.incident_of(case.failing[0]), "--json"))
        sys.stderr.write(json.dumps({"case": case.name, "report": report}) + "\n")
        for monitor in stage.manifest["monitors"]:  # Its targets are about to close, while other cases go on.
            stage.api.ok("POST", f"/api/monitors/{monitor}/pause")
    return judge(case.kind, case.subject.format_map(stage.names), report["causes"])


def show(plays: dict[Case, Future[Answer]]) -> int:
    print("| Case | Red herring | Truth | First cause | Rank of the truth |\n" + "|---" * 5 + "|")
    ranks = []
    for case, played in plays.items():
        try:
            answer = played.result()
        except StagingError as error:
            print(f"| {case.name} | | | Not staged: {error} | |")
            continue
        ranks.append(answer.rank)
        herring = "yes" if case.red_herring else "no"
        print(f"| {case.name} | {herring} | {answer.truth} | {answer.first} | {answer.rank or 'absent'} |")
    in_three = sum(rank in (1, 2, 3) for rank in ranks)
    print(f"\nFirst: {ranks.count(1)} of {len(ranks)}. In the first three: {in_three} of {len(ranks)}.")
    return int(len(ranks) < len(plays))


def choose_cases() -> list[Case]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuned", action="store_true")
    parser.add_argument("names", nargs="*", metavar="CASE")
    options = parser.parse_args()
    cases = {case.name: case for case in (tuned_cases if options.tuned else held_out_cases).CASES}
    if unknown := set(options.names) - set(cases):
        parser.error(f"No such case: {', '.join(sorted(unknown))}. There are: {', '.join(cases)}")
    return [case for name, case in cases.items() if name in (options.names or cases)]


def main() -> int:
    cases = choose_cases()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        server = Server(folder / "server", (*LOOPBACK, "--allow-private", NETWORK)).start()
        try:
            with ThreadPoolExecutor(len(cases)) as pool:
                plays = {
                    case: pool.submit(play, case, Stage(number, server.client(case.name), folder / case.name))
                    for number, case in enumerate(cases, 1)
                }
            return show(plays)
        finally:
            server.close()


if __name__ == "__main__":
    sys.exit(main())
