"""What a canary prints: a line for each check, a live bar on a terminal, and the closing block."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from pitbird.canary.evidence import Check
from pitbird.canary.run import Settings
from pitbird.canary.summary import Run, format_seconds
from pitbird.canary.verdict import Judgement, Severity, Verdict, doubt
from pitbird.cli.output import is_interactive, notice, say
from pitbird.rollback.advice import Advice
from pitbird.units import format_duration

_COLOURS: dict[str, str] = {
    Verdict.HEALTHY: "green",
    Verdict.DEGRADED: "yellow",
    Verdict.BROKEN: "red",
    Verdict.INCONCLUSIVE: "magenta",
    Severity.CRITICAL: "red",
    Severity.HIGH: "yellow",
    Severity.MEDIUM: "cyan",
}
_MOST_LINES = 10


class Printer:
    def __init__(self, settings: Settings, as_json: bool = False) -> None:
        self._settings = settings
        self._as_json = as_json
        self._show_verdict: Callable[[Verdict], None] = lambda verdict: None
        self._warnings_shown = 0

    def notice(self, text: str, colour: str | None = None) -> None:
        notice(text, colour)

    def line(self, text: str = "", colour: str | None = None) -> None:
        (notice if self._as_json else say)(text, colour)

    def aligned(self, facts: Mapping[str, str]) -> None:
        width = max(map(len, facts)) + 1
        for name, value in facts.items():
            self.line(f"  {name + ':':{width}} {value}", _COLOURS[value] if name == "Verdict" else None)

    @contextmanager
    def progress(self) -> Iterator[None]:
        schedule, target = self._settings.schedule, self._settings.target
        if schedule.duration_s:
            every = format_duration(schedule.interval_s)
            self.notice(f"Watching {target.name} for {schedule.label}, with a check every {every}.")
        if not is_interactive():
            yield
            return
        from pitbird.cli.canary_progress import live_bar

        with live_bar(schedule.duration_s, _COLOURS) as self._show_verdict:
            yield

    def checked(self, check: Check, so_far: Judgement) -> None:
        seen, (minutes, seconds) = check.seen, divmod(round(check.at_s), 60)
        answer = f"status {seen.status} in {format_seconds(seen.seconds)}" if seen.status else "no answer"
        self.notice(f"{minutes:02}:{seconds:02}  check {check.number}: {answer}")
        lines = [
            (f"[{a.severity}] {a.message}", _COLOURS[a.severity]) for a in so_far.alerts if a.check == check.number
        ]
        if reason := doubt(seen, self._settings.target):
            lines.append((f"cannot tell: {reason}", _COLOURS[Verdict.INCONCLUSIVE]))
        lines += [(f"console warning: {new.text}", "reset") for new in so_far.warnings[self._warnings_shown :]]
        self._warnings_shown = len(so_far.warnings)
        for text, colour in lines[:_MOST_LINES]:
            self.notice(f"       {text}", colour)
        if len(lines) > _MOST_LINES:
            self.notice(f"       and {len(lines) - _MOST_LINES} more, which are in the report")
        self._show_verdict(so_far.verdict)

    def conclude(self, run: Run) -> None:
        verdict = run.judgement.verdict
        if run.judgement.reasons:
            self.line(f"\n{verdict}, because:", _COLOURS[verdict])
            for reason in run.judgement.reasons[:_MOST_LINES]:
                self.line(f"  - {reason}")
        if run.advice:
            self._advise(run.advice)
        if run.report.exists():
            self.line(f"\nReport: {run.report}")
        self.line("\nCANARY COMPLETE")
        self.aligned(run.facts())
        self.line()

    def _advise(self, advice: Advice) -> None:
        if advice.platforms:
            self.line(f"\nDetected: {', '.join(advice.platforms)}")
        if advice.command:
            self.line(f"\nTo roll back (pitbird has not run this):\n\n  {advice.command}")
        else:
            self.line(f"\nTo find what to roll back:\n\n  {advice.candidates_command}")
        if advice.notes:
            self.line("\n" + "\n".join(advice.notes))
