"""One whole drill for an automated reviewer."""

from dataclasses import dataclass
from typing import Literal

from pitbird.drills import closing
from pitbird.drills.commands import NOT_FOUND, run_in
from pitbird.drills.grading import is_alarm, is_catch
from pitbird.drills.opening import Plan, opened
from pitbird.drills.repository import DIFF
from pitbird.drills.state import Drill
from pitbird.rollback.process import SHELL

Verdict = Literal["caught", "missed", "void", "quiet", "false_alarm"]


@dataclass(frozen=True, slots=True)
class Reviewer:
    command: str
    timeout: float
    reject_status: int | None


def run_drill(plan: Plan, reviewer: Reviewer, *, is_control: bool) -> tuple[Drill, Verdict]:
    with opened(plan, is_control=is_control, is_unattended=True) as drill:
        verdict = _review(drill, plan, reviewer)
        if verdict in ("caught", "missed"):
            closing.note_outcome(drill, "reviewer" if verdict == "caught" else None)
        elif verdict != "void":
            drill.false_alarm = verdict == "false_alarm"
        closing.close(drill, plan.history.repository, plan.tell)
    return drill, verdict


def _review(drill: Drill, plan: Plan, reviewer: Reviewer) -> Verdict:
    script = reviewer.command if "$1" in reviewer.command else f'{reviewer.command.strip()} "$1"'
    finished, review = run_in(drill, [*SHELL, script, "sh", drill.request], reviewer.timeout)
    is_rejected = finished.status is not None and finished.status == reviewer.reject_status and bool(review.strip())
    if finished.problem and not is_rejected:
        hint = " If that is how it rejects a change, say so with --reject-status." if review.strip() else ""
        if finished.status == NOT_FOUND:
            hint = " It runs in a new worktree, so name your script by its full path."
        plan.tell(f"The reviewer {finished.problem}, so this drill is void.{hint}\n{finished.output[-500:]}".strip())
        return "void"
    diff = plan.history.repository.git("show", *DIFF, "-U100000", "--format=%s%n%h %s", drill.commit)
    if drill.answer:
        return "caught" if is_catch(review, diff, drill.answer, is_rejected=is_rejected) else "missed"
    return "false_alarm" if is_alarm(review, diff, is_rejected=is_rejected) else "quiet"
