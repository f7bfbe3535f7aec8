"""One repair: looks at the failure, and then makes, vets and runs proposals until one passes or none is left."""

import asyncio
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pitbird.accounts.scope import Scope
from pitbird.assistance import service as assistance
from pitbird.checks.flow.verdict import comparable
from pitbird.checks.result import Result
from pitbird.checks.types import Check
from pitbird.db.database import AnyRow, Tx
from pitbird.drift.baselines import Baseline
from pitbird.errors import InputError, PitbirdError
from pitbird.installation.parts import Installation
from pitbird.monitors import baselines
from pitbird.projects.binding import Authority, gaps_in
from pitbird.projects.secrets import holding_of
from pitbird.projects.stock import Stock, Use, as_references, prepared, stored_supplies
from pitbird.projects.supplies import ReadyCheck, Supplies
from pitbird.reasons import PASSING, Reason
from pitbird.repair import choosing, diagnosis, subjects
from pitbird.repair.asking import task_for
from pitbird.repair.choosing import Choice
from pitbird.repair.controls import Miss
from pitbird.repair.diagnosis import Explanation
from pitbird.repair.looking import Look, look
from pitbird.repair.patches import Patch
from pitbird.repair.vetting import RefusedError, vet
from pitbird.repair.views import Findings, Proposal, RepairRequest, Tried, Verdict

MOST_RUNS = 5

Source = Literal["rules", "model"]

_FIXED = Explanation("fix", "With this patch it passes, and its assertions are as they were.")
_UNCONFIRMED = Explanation("unconfirmed", "A likely element was found, and is not used until you say that it may be.")
_NO_FIX = Explanation("no_fix", "No patch was found that makes it pass.")


class Ending(NamedTuple):
    findings: Findings
    fix: Patch | None = None


async def repair(installation: Installation, scope: Scope, row: AnyRow) -> Ending:
    """Raises InputError if the check is gone, or cannot run as it is."""
    return await (await installation.db.read(_load, installation, scope, row)).carry_out()


def _load(tx: Tx, installation: Installation, scope: Scope, row: AnyRow) -> "_Repair":
    resource = subjects.repairable(tx, scope, row.kind, row.resource_id)
    shared = subjects.shared_steps_of(tx, scope, resource)
    original = Patch.empty(resource, shared)
    written = original.written()
    ready = Supplies(tx, scope).check(resource, written)
    stored = baselines.latest(tx, scope, [resource.key]).get(resource.key) if not original.source else None
    baseline = baselines.baseline_of(stored) if stored else None
    return _Repair(
        installation,
        scope,
        RepairRequest.model_validate(row.request),
        Authority(row.actor, row.may_bind, ()),
        original,
        original.check(),
        ready,
        Stock(stored_supplies(tx, scope)).use(holding_of(tx.vault, resource), written),
        baseline if comparable(baseline, ready.prepared.spec) else None,
        subjects.last_result(tx, scope, resource, shared),
    )


@dataclass(slots=True)
class _Repair:
    installation: Installation
    scope: Scope
    wanted: RepairRequest
    authority: Authority
    original: Patch
    check: Check
    ready: ReadyCheck
    use: Use
    baseline: Baseline | None
    last: dict[str, Any] | None
    found: Findings = field(default_factory=lambda: Findings(outcome="no_fix", explanation=""))
    failed_tests: set[str] = field(default_factory=set)

    async def carry_out(self) -> Ending:
        if self.last and (explanation := await asyncio.to_thread(self._explain, self.last)):
            self.found.failure = Tried(**self.last)
            return self._ended(explanation)
        seen = await self._run(self.check, self.ready, heals=True)
        self.found.failure, self.failed_tests = _tried(seen.result), _tests(seen.result, "failed")
        if seen.obstacle or not seen.misses:
            return self._ended(seen.obstacle or diagnosis.PASSES)
        patch, misses = self.original, seen.misses
        for miss in misses[:-1]:
            if miss.spot not in patch.spots and (choice := choosing.choose(miss)):
                patch = patch.pointing(miss.spot, choice)
        if misses[-1].spot in patch.spots:  # Shared steps that it uses twice.
            return await self._try(patch, "rules") or self._without_a_fix()
        return await self._mend(patch, misses[-1], "rules") or self._without_a_fix()

    def _explain(self, last: dict[str, Any]) -> Explanation | None:
        reason = Reason[last["reason"].upper()]
        if explanation := diagnosis.explain(reason, last["message"]):
            return explanation
        if reason.status in PASSING:
            visits = self.baseline.trace.visits if self.baseline else ()
            may_be_healed = reason is Reason.DRIFT or any(one.element and one.element.healed for one in visits)
            return None if may_be_healed else diagnosis.PASSES
        if source := self.original.source:
            lines = diagnosis.failed_lines(last)
            return diagnosis.explain_script(source, lines, sign_in_again=self.wanted.sign_in_again)
        return None

    async def _mend(self, patch: Patch, miss: Miss, source: Source) -> Ending | None:
        """None if neither the rules nor the model found what is missing."""
        used = {one.name.casefold() for one in patch.replacements}
        choice = choosing.choose(miss, [name for name in self.wanted.accept if name.casefold() not in used])
        if choice and (ending := await self._propose(patch, miss, choice, source)):
            return ending
        if not choice:
            self.found.notes.append(f'No element of the page clearly takes the place of "{miss.name}" in {miss.label}.')
        other = await self._suggested(miss) if self.found.runs < MOST_RUNS else None
        if other and choice and str(other.control) == str(choice.control):
            self.found.notes.append("The model suggested the same element.")
            return None
        return await self._propose(patch, miss, other, "model") if other else None

    async def _propose(self, patch: Patch, miss: Miss, choice: Choice, source: Source) -> Ending | None:
        doubt = choosing.doubt_about(miss, choice.control)
        if doubt and not choosing.is_accepted(choice.control, self.wanted.accept):
            doubt = f"The {choice.control} was not used: {doubt}."
        else:
            doubt = None
        return await self._try(await asyncio.to_thread(patch.pointing, miss.spot, choice), source, doubt)

    async def _try(self, patch: Patch, source: Source, doubt: str | None = None) -> Ending | None:
        try:
            check, ready = await asyncio.to_thread(self._made_ready, patch)
        except RefusedError as refusal:
            self._note(patch, source, "refused", f"The patch {refusal}.")
            return None
        if doubt:
            self._note(patch, source, "unconfirmed", doubt)
            return None
        seen = await self._run(check, ready, heals=False)
        if seen.result.status in PASSING and not self.failed_tests & _tests(seen.result, "skipped"):
            self._note(patch, source, "passed", "It was run, and passed.", seen.result)
            return Ending(self._ended(_FIXED).findings, patch)
        self._note(patch, source, "failed", "It was run, and did not pass. It is no fix.", seen.result)
        if seen.obstacle and seen.obstacle.outcome in ("outage", "credentials", "cannot_tell"):
            return self._ended(seen.obstacle)
        if self.found.runs >= MOST_RUNS:
            self.found.notes.append(f"A repair runs a check at most {MOST_RUNS} times.")
            return self._without_a_fix()
        if seen.misses and seen.misses[-1].spot not in patch.spots:  # It got further.
            return await self._mend(patch, seen.misses[-1], source) or self._without_a_fix()
        if patch.source and diagnosis.types_a_password(patch.source):
            self.found.notes.append("The script's password may have been rejected, so it was not run again.")
            return self._without_a_fix()
        return None

    def _made_ready(self, patch: Patch) -> tuple[Check, ReadyCheck]:
        """With the very references that the original has, so it can get no other secret. Raises RefusedError."""
        references = self.ready.references
        try:
            check = patch.check()
            vet(self.check, check, references.public, patch.same_fields)
            use = self.use._replace(model=check, references=references)
            gaps = list(gaps_in(use))
            ready = prepared(patch.own.id, use)
        except (ValueError, InputError):
            raise RefusedError("is not valid") from None
        if names := [gap.name for gap in gaps if gap.origins or not self.authority.may_close(gap)]:
            raise RefusedError(
                f"would get {as_references(names)}, which is granted only to the check as it is. "
                "Ask an admin, or whoever set that value, to repair it"
            )
        assert ready
        return check, ReadyCheck(ready, references)

    async def _suggested(self, miss: Miss) -> Choice | None:
        if miss.is_healed or not assistance.is_on(self.installation.settings) or not choosing.suitable(miss):
            return None
        task = task_for(miss, self.check)  # The original, since a patch holds names that the page gave.
        try:
            answer = await assistance.ask(self.installation, self.scope, task)
        except PitbirdError as error:
            self.found.notes.append(f"The model gave no suggestion. {error.message}")
            return None
        if not (choice := choosing.first_on_the_page(miss, answer.names)):
            unseen = "" if self.check.page_to_model else " It was not shown the page: see `page_to_model`."
            self.found.notes.append(f"The model named no fitting element of the page.{unseen}")
        return choice

    async def _run(self, check: Check, ready: ReadyCheck, *, heals: bool) -> Look:
        self.found.runs += 1
        return await look(self.installation, self.scope, check, ready, self.baseline, heals=heals)

    def _note(self, patch: Patch, source: Source, verdict: Verdict, message: str, result: Result | None = None) -> None:
        proposal = Proposal(
            source=source,
            verdict=verdict,
            message=message,
            replacements=list(patch.replacements),
            diff=patch.diff(),
            result=_tried(result) if result else None,
        )
        self.found.proposals.append(proposal)

    def _without_a_fix(self) -> Ending:
        is_open = any(proposal.verdict == "unconfirmed" for proposal in self.found.proposals)
        return self._ended(_UNCONFIRMED if is_open else _NO_FIX)

    def _ended(self, explanation: Explanation) -> Ending:
        self.found.outcome, self.found.explanation = explanation
        return Ending(self.found)


def _tried(result: Result) -> Tried:
    return Tried(status=result.status, reason=result.reason, message=result.message)


def _tests(result: Result, outcome: str) -> set[str]:
    tests = (result.details or {}).get("script", {}).get("tests", ())
    return {test["name"] for test in tests if test["outcome"] == outcome}
