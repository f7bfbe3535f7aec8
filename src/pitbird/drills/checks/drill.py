"""Runs checks once for real, tries each against its faults, and finds what would catch those that slip through."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from pitbird.checks.baselines import baselines_for
from pitbird.checks.context import Context, Prepared, open_context
from pitbird.checks.engine import run_all
from pitbird.checks.result import Result
from pitbird.checks.types import Check
from pitbird.drills.checks.additions import Addition, replacements, with_additions
from pitbird.drills.checks.answers import Answers
from pitbird.drills.checks.faults import Fault, Outcome, outcome_of, passes
from pitbird.drills.checks.rehearsal import Connection, Rehearsal
from pitbird.drills.checks.report import Drilled, NotDrilled, Trial
from pitbird.errors import InputError
from pitbird.references import References
from pitbird.schema.manifest import Manifest
from pitbird.schema.selection import prepare_all
from pitbird.schema.yaml_writer import write_entry


def _visit(written: Check, context: Context) -> Rehearsal:
    from pitbird.drills.checks.flows import Visit  # It imports Playwright.

    return Visit(written, context)


# Each recording holds its whole body.
_RECORDED_AT_ONCE = 50
_REHEARSALS: dict[str, Callable[[Check, Context], Rehearsal]] = {
    "http": Answers,
    "steps": Answers,
    "tcp": Connection,
    "tls": Connection,
    "flow": _visit,
}


async def drill_checks(
    manifest: Manifest, chosen: Mapping[str, Check], references: References
) -> list[Drilled | NotDrilled]:
    checks = prepare_all(manifest, {key: one for key, one in chosen.items() if one.type in _REHEARSALS}, references)
    reports: dict[str, Drilled | NotDrilled] = {}
    async with open_context(references, baselines=baselines_for(checks, references.folder)) as context:
        rehearsals = {check.id: _REHEARSALS[chosen[check.id].type](chosen[check.id], context) for check in checks}
        # Replays would hold up real runs, and a flow needs the browser to itself.
        others = [check for check in checks if not chosen[check.id].flow]
        batches = [others[first : first + _RECORDED_AT_ONCE] for first in range(0, len(others), _RECORDED_AT_ONCE)]
        for batch in batches + [[check] for check in checks if chosen[check.id].flow]:
            await _record(batch, rehearsals, context)
            for check in batch:
                reports[check.id] = await _Drill(manifest, check, rehearsals.pop(check.id)).report()
    return [reports.get(key) or NotDrilled(key, check.type, None) for key, check in chosen.items()]


async def _record(checks: list[Prepared[Any]], rehearsals: Mapping[str, Rehearsal], context: Context) -> None:
    def recording(check: Prepared[Any]) -> Prepared[Any]:
        return replace(check, probe=lambda _, given: rehearsals[check.id].record(check, given))

    def keep(position: int, result: Result) -> None:
        rehearsals[checks[position].id].real = result

    await run_all(map(recording, checks), context, keep)


class _Drill:
    def __init__(self, manifest: Manifest, check: Prepared[Any], rehearsal: Rehearsal) -> None:
        self._manifest, self._check, self._rehearsal = manifest, check, rehearsal
        self._references = rehearsal.context.references
        self._accepted: list[Addition] = []

    async def report(self) -> Drilled | NotDrilled:
        check, rehearsal = self._check, self._rehearsal
        if not passes(rehearsal.real):
            return NotDrilled(check.id, rehearsal.written.type, rehearsal.real)
        results = {fault: await rehearsal.play(check, fault) for fault in await rehearsal.faults(check)}
        outcomes = {fault: outcome_of(result, rehearsal.real) for fault, result in results.items()}
        suggested = {fault: await self._suggest(fault) for fault in results if outcomes[fault] is not Outcome.CAUGHT}
        improved = self._prepared(self._accepted)
        trials = [
            Trial(fault, outcomes[fault], result, suggested.get(fault), await self._catches(improved, fault))
            for fault, result in results.items()
        ]
        blocks = replacements(with_additions(rehearsal.written, self._accepted), self._accepted)
        return Drilled(check.id, rehearsal.written.type, rehearsal.real, trials, rehearsal.left_out, blocks)

    async def _suggest(self, fault: Fault) -> Addition | None:
        for candidate in self._rehearsal.candidates(fault):
            if await self._is_verified(candidate, fault):
                self._accepted += [] if candidate in self._accepted else [candidate]
                return candidate
        return None

    async def _is_verified(self, candidate: Addition, fault: Fault) -> bool:
        text = write_entry(candidate.written)
        if self._references.masker.mask(text) != text:
            return False
        try:
            alone = self._prepared([candidate])
            together = self._prepared([*(one for one in self._accepted if one != candidate), candidate])
        except (InputError, ValueError):  # The manifest would not take it.
            return False
        return passes(await self._rehearsal.play(together, None)) and await self._catches(alone, fault)

    async def _catches(self, check: Prepared[Any], fault: Fault) -> bool:
        return outcome_of(await self._rehearsal.play(check, fault), self._rehearsal.real) is Outcome.CAUGHT

    def _prepared(self, additions: list[Addition]) -> Prepared[Any]:
        written = with_additions(self._rehearsal.written, additions)
        return prepare_all(self._manifest, {self._check.id: written}, self._references)[0]
