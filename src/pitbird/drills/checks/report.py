"""What a check drill found, and the same as JSON."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pitbird.checks.result import Result
from pitbird.drills.checks.additions import Addition
from pitbird.drills.checks.faults import Fault, Outcome
from pitbird.schema.yaml_writer import write_entry

Row = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Trial:
    fault: Fault
    outcome: Outcome
    result: Result
    suggestion: Addition | None
    is_caught_with_suggestions: bool

    def to_json(self) -> Row:
        """Without the result's message, which may quote the real answer."""
        added = self.suggestion
        return _fault(self.fault) | {
            "outcome": self.outcome,
            "status": self.result.status,
            "reason": self.result.reason,
            "suggestion": added and {"step": added.step, **added.written},
        }


@dataclass(frozen=True, slots=True)
class Drilled:
    id: str
    type: str
    real: Result
    trials: list[Trial]
    left_out: list[tuple[Fault, str]]
    blocks: list[tuple[int | None, Row]]

    def to_json(self) -> Row:
        return {
            "id": self.id,
            "type": self.type,
            "status": self.real.status,
            **_score(self.trials),
            "trials": [trial.to_json() for trial in self.trials],
            "left_out": [_fault(fault) | {"cause": cause} for fault, cause in self.left_out],
            "paste": [{"step": step, **block, "yaml": write_entry(block)} for step, block in self.blocks],
        }


@dataclass(frozen=True, slots=True)
class NotDrilled:
    id: str
    type: str
    real: Result | None
    """None if the type has no faults, and so was not run."""

    def to_json(self) -> Row:
        real = self.real
        message = f"it is {real.status}: {real.message}" if real else f"there are no faults for {self.type} checks"
        cause = "not_passing" if real else "no_faults"
        return {"id": self.id, "type": self.type, "status": real and real.status, "cause": cause, "message": message}


def as_json(reports: Sequence[Drilled | NotDrilled]) -> Row:
    drilled = [report for report in reports if isinstance(report, Drilled)]
    return {
        **_score([trial for report in drilled for trial in report.trials]),
        "checks": [report.to_json() for report in drilled],
        "not_drilled": [report.to_json() for report in reports if isinstance(report, NotDrilled)],
    }


def _fault(fault: Fault) -> Row:
    return {"fault": fault.kind, "step": fault.step, "subject": fault.subject or None, "description": fault.words}


def _score(trials: Sequence[Trial]) -> Row:
    counts = Counter(trial.outcome for trial in trials)
    improved = sum(trial.is_caught_with_suggestions for trial in trials)
    return {
        "faults": len(trials),
        **{outcome.value: counts[outcome] for outcome in Outcome},
        "recall": counts[Outcome.CAUGHT] / len(trials) if trials else None,
        "caught_with_suggestions": improved,
        "recall_with_suggestions": improved / len(trials) if trials else None,
    }
