"""One run of `pitbird guard`, from the plan to the outcome."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from signal import Signals

from pitbird.checks.context import Context, open_context
from pitbird.guard.answers import has_arrived
from pitbird.guard.clock import Clock
from pitbird.guard.lineage import Ids
from pitbird.guard.narration import Say
from pitbird.guard.opening import Opened, Undone, header_of, identify, read_history, warnings
from pitbird.guard.plan import Plan
from pitbird.guard.probes import Prober
from pitbird.guard.record import Decided, Outcome, spell_time
from pitbird.guard.remembered import remember
from pitbird.guard.remote.joining import create_anyway, open_anywhere
from pitbird.guard.remote.liaison import Liaison
from pitbird.guard.report import write_reports, write_step_summary
from pitbird.guard.runner import Runner
from pitbird.guard.store import Watch
from pitbird.guard.watchdog import Watchdog
from pitbird.rollback.releases import History
from pitbird.signals import ending_signals

_LOOKS = 3


@dataclass(frozen=True, slots=True)
class Ending:
    outcome: Outcome
    reason: str
    decided_after_s: float | None
    record: Path
    report: Path | None
    regression: str | None = None
    signal: Signals | None = None


async def guard(plan: Plan, clock: Clock, say: Say, watchdog: Watchdog | None) -> Ending:
    history = read_history(plan)
    ids = identify(plan, history)
    found = open_anywhere(plan, ids, history, clock, say)
    async with open_context(plan.references, baselines=plan.baselines) as context:
        if isinstance(found, Opened):
            opened = found
            for warning in warnings(plan, opened):
                say(warning)
        elif await _is_back(plan, found.earlier.ids, history, context, clock):
            opened = _frozen_at_once(plan, ids, found, clock)
        else:
            return repeated(found.watch, "This release is not deployed, watched or rolled back again")
        liaison = Liaison(plan, opened, history, clock, say)
        runner = Runner(plan, opened, liaison, context, clock, say)
        try:
            stop_on_signals(runner)
            if not plan.options.dry_run:
                remember(plan, opened.store.folder, say)
            await runner.run(lambda: watchdog.attend(opened.watch) if watchdog else None)
        finally:
            if watchdog:
                watchdog.dismiss()
            await liaison.close(lambda: runner.signal)
            opened.watch.running.release()
    return conclude(opened.watch, runner, say)


def stop_on_signals(runner: Runner) -> None:
    for number in ending_signals():
        asyncio.get_running_loop().add_signal_handler(number, setattr, runner, "signal", number)


def conclude(watch: Watch, runner: Runner, say: Say) -> Ending:
    state = runner.narrate()
    if finished := state.finished:
        outcome, reason = finished.outcome, finished.reason
    else:
        outcome, reason = (
            "inconclusive",
            f"it was cut short in the phase {state.phase}; run the command again to resume",
        )
        if state.failed_deploy and not state.acting:
            reason += ". A run that resumes only looks for an outage, and the one after it deploys"
    try:
        report: Path | None = write_reports(watch, outcome, reason)
    except OSError as error:
        report = None
        say(f"The report could not be written: {error.strerror}.")
    if finished:
        return Ending(outcome, reason, finished.decided_after_s, watch.file.path, report, finished.regression)
    return Ending(outcome, reason, None, watch.file.path, report, signal=runner.signal)


def repeated(watch: Watch, consequence: str) -> Ending:
    """The outcome of a rollback that was begun earlier."""
    state = watch.state()
    assert state.acting
    finished, when = state.finished, spell_time(state.acting.at)
    story = finished.reason if finished else "nobody verified that the service recovered"
    outcome: Outcome = finished.outcome if finished else "rollback_failed"
    who = "a person" if state.acting.by == "person" else "the guard"
    reason = f"{story}. That rollback was begun by {who} at {when}. {consequence}"
    with suppress(OSError):
        write_step_summary(watch.file.read(), outcome, reason)
    report = watch.report if watch.report.exists() else None
    return Ending(outcome, reason, finished.decided_after_s if finished else None, watch.file.path, report)


async def _is_back(plan: Plan, ids: Ids, history: History, context: Context, clock: Clock) -> bool:
    """Whether a pipeline has put a release that was rolled back live again, as far as a quick look can tell."""
    if history.live:
        return ids.is_about(history.live)
    for probed in (each for each in plan.probed if each.may_speed_up):
        prober = Prober(probed, plan.release_header, context, plan.clean)
        for _ in range(_LOOKS):
            due_at = prober.send_if_due(clock.now(), plan.policy.max_rate, probed.check.timeout)
            await clock.sleep(due_at - clock.now() + 0.002)
        await asyncio.gather(*prober.flying)
        answers = prober.take(clock.now(), fast=False).answers
        if has_arrived(ids, answers) or all(each.is_down and not each.is_unknown for each in answers):
            return True
    return False


def _frozen_at_once(plan: Plan, ids: Ids, found: Undone, clock: Clock) -> Opened:
    undone, now = found.earlier, clock.now()
    assert undone.rollback
    store, watch = create_anyway(found.store, header_of(plan, ids, now), ids)
    reason = (
        f"this release was rolled back at {spell_time(undone.rollback.at)}, yet it is live or the service is failing. "
        "A release is rolled back only once; `pitbird guard rollback` does it again"
    )
    watch.write(Decided(at=now, decision="freeze", reason=reason))
    return Opened(store, watch, [undone])
