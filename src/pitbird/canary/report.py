"""A run as people read it: `report.html`, and the step summary of GitHub Actions."""

import json
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pitbird.canary.evidence import Check
from pitbird.canary.summary import Run, change, format_seconds
from pitbird.canary.verdict import SLOW_S, Alert, Severity, Verdict
from pitbird.reports import markdown
from pitbird.reports.page import render_page
from pitbird.reports.plot import Marker, Series, Threshold, Tone, time_plot
from pitbird.units import format_duration
from pitbird.workspace import write_atomically

TONES: dict[str, Tone] = {
    Verdict.HEALTHY: "good",
    Verdict.DEGRADED: "warn",
    Verdict.BROKEN: "bad",
    Verdict.INCONCLUSIVE: "unsure",
    Severity.CRITICAL: "bad",
    Severity.HIGH: "warn",
    Severity.MEDIUM: "unsure",
}
_MOST_PICTURES = 12
_MOST_SUMMARY_ROWS = 30


def write_report(run: Run) -> None:
    write_atomically(run.folder / "summary.json", json.dumps(run.summary(), indent=2) + "\n")
    times = [(check.at_s, check.seen.seconds) for check in run.checks]
    page = render_page(
        Path(__file__).with_name("report.html"),
        run=run,
        tones=TONES,
        plot=latency_plot(times, run.baseline.average_s if run.baseline else None, run.judgement.alerts),
        alerts=grouped_alerts(run.judgement.alerts),
        pictures=_pictures(run),
        seconds=format_seconds,
        change=change,
    )
    write_atomically(run.report, page)


def write_step_summary(run: Run) -> None:
    advice = run.advice
    command = advice and (advice.command or advice.candidates_command)
    alerts = grouped_alerts(run.judgement.alerts)[:_MOST_SUMMARY_ROWS]
    markdown.append_step_summary(
        [
            f"## pitbird canary: {run.judgement.verdict}",
            markdown.code_span(run.url),
            markdown.bullets(run.judgement.reasons[:_MOST_SUMMARY_ROWS]),
            markdown.table(["Canary", "Result"], (fact for fact in run.facts().items() if fact[0] != "URL")),
            markdown.table(["Severity", "Alert", "Checks"], alerts) if alerts else "",
            f"### Rollback\n\n{markdown.bullets(advice.notes)}" if advice else "",
            markdown.code_block(command) if command else "",
        ]
    )


def grouped_alerts(alerts: Sequence[Alert]) -> list[tuple[str, str, str]]:
    """Severity, message and the checks that raised it, the gravest first."""
    numbers: dict[tuple[Severity, str], list[int]] = {}
    for alert in sorted(alerts, key=lambda alert: list(Severity).index(alert.severity)):
        numbers.setdefault((alert.severity, alert.message), []).append(alert.check)
    return [
        (severity, message, ", ".join(map(str, checks)) if len(checks) < 5 else f"{len(checks)}, from no. {checks[0]}")
        for (severity, message), checks in numbers.items()
    ]


def latency_plot(times: Sequence[tuple[float, float | None]], baseline_s: float | None, alerts: Sequence[Alert]) -> str:
    """`times` has each check's start and response time."""
    thresholds = [] if baseline_s is None else [Threshold("baseline", baseline_s, "good")]
    if any(seconds and seconds > SLOW_S / 2 for _, seconds in times):
        thresholds.append(Threshold("slow", SLOW_S, "warn"))
    firsts = {alert.severity: alert.check for alert in reversed(alerts)}
    markers = [
        Marker(f"first {severity}", times[number - 1][0], TONES[severity]) for severity, number in firsts.items()
    ]
    series = Series("Response time", times)
    return time_plot("Response time of each check", [series], format_duration, thresholds, markers)


def _pictures(run: Run) -> list[tuple[Check, str]]:
    """Each different screenshot once. A long watch keeps its first and last, then those with alerts."""
    alerted = {alert.check for alert in run.judgement.alerts}
    ends = (1, len(run.checks))
    chosen: dict[bytes, Check] = {}
    for check in sorted(run.checks, key=lambda check: (check.number not in ends, check.number not in alerted)):
        if check.screenshot and len(chosen) < _MOST_PICTURES:
            with suppress(OSError):
                picture = (run.folder / check.screenshot).read_bytes()
                chosen[picture] = min(check, chosen.get(picture, check), key=lambda check: check.number)
    pictures = [(check, b64encode(picture).decode()) for picture, check in chosen.items()]
    return sorted(pictures, key=lambda pair: pair[0].number)
