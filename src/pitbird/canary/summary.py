"""A finished run, its `summary.json`, and the earlier run that it is compared with."""

import json
import math
import re
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from pitbird.canary.evidence import Check, Mode
from pitbird.canary.verdict import Judgement, Verdict
from pitbird.canary.watch import Schedule
from pitbird.egress.urls import parse_url
from pitbird.rollback.advice import Advice, Health
from pitbird.units import counted

FORMAT_VERSION = 1

_FOLDER_NAME = re.compile(r"canary-(\d{4}-\d\d-\d\dT\d{4})(?:-(\d+))?")


class Baseline(NamedTuple):
    name: str
    average_s: float
    errors: int


@dataclass(frozen=True, slots=True)
class Run:
    url: str
    """Masked."""
    mode: Mode
    started: datetime
    schedule: Schedule
    checks: tuple[Check, ...]
    judgement: Judgement
    folder: Path
    baseline: Baseline | None
    signal: int | None
    advice: Advice | None = None
    health: Health | None = None

    @property
    def times(self) -> list[float]:
        """Of the checks that had an answer."""
        return sorted(check.seen.seconds for check in self.checks if check.seen.seconds is not None)

    @property
    def average_s(self) -> float | None:
        return round(math.fsum(times) / len(times), 4) if (times := self.times) else None

    @property
    def p95_s(self) -> float | None:
        return round(times[math.ceil(95 * len(times) / 100) - 1], 4) if (times := self.times) else None

    @property
    def date(self) -> str:
        return f"{self.started:%Y-%m-%dT%H:%M:%SZ}"

    @property
    def screenshots(self) -> list[str]:
        return [check.screenshot for check in self.checks if check.screenshot]

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    def facts(self) -> dict[str, str]:
        """The lines of the closing block."""
        errors, baseline = len(self.judgement.errors), self.baseline
        console = f"{counted(errors, 'error')}, {counted(len(self.judgement.warnings), 'warning')}"
        if self.mode is Mode.DEGRADED:
            console += " (not observed without a browser)"
        elif baseline:
            console += _against(counted(baseline.errors, "error"), change(errors, baseline.errors))
        speed = "no answer" if self.checks else "not measured"
        if self.times:
            speed = f"avg {format_seconds(self.average_s)}, p95 {format_seconds(self.p95_s)}"
        if baseline:
            speed += _against(format_seconds(baseline.average_s), change(self.average_s, baseline.average_s))
        facts = {
            "URL": self.url,
            "Duration": f"{self.schedule.label} ({counted(len(self.checks), 'check')})"
            + ", cut short" * bool(self.signal),
            "Mode": self.mode.value,
            "Console": console,
            "Performance": speed if baseline else f"{speed} (no baseline)",
        }
        if self.mode is Mode.FULL:
            facts["Screenshots"] = f"{len(self.screenshots)} in {self.folder}"
        return facts | {"Verdict": self.judgement.verdict.value}

    def summary(self) -> dict[str, Any]:
        judgement, baseline, advice = self.judgement, self.baseline, self.advice
        return {
            "formatVersion": FORMAT_VERSION,
            "url": self.url,
            "mode": self.mode,
            "checks": len(self.checks),
            "avgResponseTime": self.average_s,
            "p95ResponseTime": self.p95_s,
            "consoleErrors": len(judgement.errors),
            "consoleWarnings": len(judgement.warnings),
            "verdict": judgement.verdict,
            "date": self.date,
            "duration": self.schedule.label,
            "reasons": judgement.reasons,
            "alerts": [alert._asdict() for alert in judgement.alerts],
            "warnings": [message.text for message in judgement.warnings],
            "doubts": judgement.doubts,
            "samples": [_sample(check) for check in self.checks],
            "baseline": baseline
            and {
                "run": baseline.name,
                "avgResponseTime": baseline.average_s,
                "consoleErrors": baseline.errors,
                "avgResponseTimeChange": change(self.average_s, baseline.average_s),
                "consoleErrorsChange": change(len(judgement.errors), baseline.errors),
            },
            "rollback": advice and _in_camel_case(asdict(advice)),
            "platformHealth": self.health and _in_camel_case(asdict(self.health)),
            "report": str(self.report),
        }


def format_seconds(seconds: float | None) -> str:
    return "–" if seconds is None else f"{seconds:.3f}s"


def change(now: float | None, before: float) -> float | None:
    """In percent. There is none for a rise from zero."""
    if now == before:
        return 0.0
    return round(100 * (now - before) / before, 1) if before and now is not None else None


def claim_folder(reports: Path, started: datetime) -> Path:
    """Making the folder is the claim, so runs that start together each get their own."""
    name = f"canary-{started:%Y-%m-%dT%H%M}"
    folder, number = reports / name, 1
    while True:
        try:
            folder.mkdir()
        except FileExistsError:
            number += 1
            folder = reports / f"{name}-{number}"
        else:
            return folder


def find_baseline(folder: Path, url: str, mode: Mode) -> Baseline | None:
    """The latest run before the one in `folder` that had the same URL and mode, and was HEALTHY or DEGRADED."""
    earlier = [other for other in folder.parent.glob("canary-*") if () < _place(other) < _place(folder)]
    baselines = (_read_baseline(other, url, mode) for other in sorted(earlier, key=_place, reverse=True))
    return next(filter(None, baselines), None)


def _place(folder: Path) -> tuple[str, int] | tuple[()]:
    match = _FOLDER_NAME.fullmatch(folder.name)
    return (match[1], int(match[2] or 1)) if match else ()


def _read_baseline(folder: Path, url: str, mode: Mode) -> Baseline | None:
    try:
        old = json.loads((folder / "summary.json").read_bytes())
        if (parse_url(str(old["url"])), old["mode"]) != (parse_url(url), mode):
            return None
        if old.get("formatVersion", 1) > FORMAT_VERSION or old["verdict"] not in (Verdict.HEALTHY, Verdict.DEGRADED):
            return None
        baseline = Baseline(folder.name, round(old["avgResponseTime"], 4), int(old["consoleErrors"]))
    except (OSError, ValueError, LookupError, TypeError, OverflowError, RecursionError):
        return None
    return baseline if 0 <= baseline.average_s < 1e6 and 0 <= baseline.errors < 1e6 else None


def _against(before: str, percent: float | None) -> str:
    return f" (baseline {before})" if percent is None else f" (baseline {before}, {percent:+.0f}%)"


def _sample(check: Check) -> dict[str, Any]:
    seconds = check.seen.seconds
    return {
        "check": check.number,
        "at": round(check.at_s, 3),
        "status": check.seen.status,
        "responseTime": seconds and round(seconds, 4),
        "screenshot": check.screenshot,
    }


def _in_camel_case(fields: dict[str, Any]) -> dict[str, Any]:
    return {re.sub("_(.)", lambda letter: letter[1].upper(), name): value for name, value in fields.items()}
