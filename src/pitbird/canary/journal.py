"""The user's record of runs: a line in `runs.log`, and a retrospective for any run that had something to teach."""

from pathlib import Path

from pitbird.canary.evidence import Mode
from pitbird.canary.summary import Run
from pitbird.canary.verdict import Verdict
from pitbird.reports import markdown
from pitbird.rollback.git import Checkout
from pitbird.units import counted, unprintables_as_spaces
from pitbird.workspace import append, local_folder, user_folder

_OUTCOMES = {Verdict.HEALTHY: "PASS", Verdict.DEGRADED: "WARN", Verdict.BROKEN: "FAIL", Verdict.INCONCLUSIVE: "ABORTED"}
_MOST_QUOTED = 3


def log_run(run: Run, checkout: Checkout) -> None:
    verdict = run.judgement.verdict
    notes = f"{verdict} {run.url} ({run.mode}, {counted(len(run.checks), 'check')})"
    what = (run.date, "canary", checkout.project, None, None, _OUTCOMES[verdict], None, run.schedule.label, notes)
    _append("runs.log", _line(*what, checkout.branch, checkout.short_sha, None, None))


def retrospective(run: Run) -> dict[str, str] | None:
    """Fixed questions and their answers. None for a clean one-shot."""
    judgement = run.judgement
    if not run.schedule.duration_s and judgement.verdict is Verdict.HEALTHY and not judgement.alerts:
        return None
    seen = (
        f"{judgement.verdict} after {counted(len(run.checks), 'check')} and {counted(len(judgement.alerts), 'alert')}"
    )
    return {
        "What was seen": "; ".join([seen, *judgement.reasons[:_MOST_QUOTED]]),
        "What got in the way": "; ".join(judgement.doubts[:_MOST_QUOTED]) or "nothing",
        "What could not be observed": _unobserved(run),
        "What to change next time": _next_time(run),
    }


def log_retrospective(run: Run, checkout: Checkout, answers: dict[str, str]) -> Path:
    _append("retros.log", _line(run.date, "canary", checkout.project, run.url, *answers.values()))
    heading = f"{run.date} canary {markdown.code_span(run.url)}"
    return _append("retros.md", f"## {heading}\n\n{markdown.bullets(map(': '.join, answers.items()))}\n\n")


def _unobserved(run: Run) -> str:
    gaps = ["the console, scripts and rendering"] if run.mode is Mode.DEGRADED else []
    if run.signal:
        gaps.append("the rest of the watch")
    elif not run.schedule.duration_s:
        gaps.append("faults that come and go, or that take time to show")
    return "; ".join([*gaps, "other pages"])


def _next_time(run: Run) -> str:
    judgement = run.judgement
    changes = {
        "pass --release, to get the whole rollback command": run.advice and not run.advice.command,
        "clear what got in the way, and run again": judgement.doubts,
        "use a browser": run.mode is Mode.DEGRADED,
        "fix the console's messages, or name harmless ones in --ignore-console": judgement.errors or judgement.warnings,
        "run the canary on a preview before the deploy": judgement.verdict is Verdict.BROKEN,
    }
    return "; ".join(change for change, applies in changes.items() if applies) or "nothing"


def _line(*fields: str | None) -> str:
    cleaned = (unprintables_as_spaces(field or "") for field in fields)
    return "\t".join(field.strip() or "-" for field in cleaned) + "\n"


def _append(name: str, text: str) -> Path:
    try:
        append(path := user_folder() / name, text)
    except OSError:
        append(path := local_folder() / name, text)
    return path
