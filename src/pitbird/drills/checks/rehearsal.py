"""One real run of a check, which can then be played again with a fault in it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pitbird.checks.context import Context, Prepared
from pitbird.checks.engine import run
from pitbird.checks.result import Result
from pitbird.checks.types import Check
from pitbird.drills.checks.additions import Addition
from pitbird.drills.checks.faults import Fault, Kind
from pitbird.drills.checks.measures import day_limits, delay_for, near_its_end, require_in_time, time_limits


class Rehearsal(ABC):
    real: Result
    """The engine's verdict on the real run."""

    def __init__(self, written: Check, context: Context) -> None:
        self.written, self.context = written, context
        self.left_out: list[tuple[Fault, str]] = []
        """Faults that do not apply, each with the cause."""

    @property
    def seconds(self) -> float:
        return self.real.duration or 0.0

    def slow_fault(self, step: int | None = None) -> Fault:
        return Fault(Kind.SLOW, step, f"{delay_for(self.seconds)}s later")

    @abstractmethod
    async def record(self, check: Prepared[Any], context: Context) -> Result:
        """A probe, and the only part of a drill that reaches the target."""

    @abstractmethod
    async def faults(self, check: Prepared[Any]) -> list[Fault]:
        """Those that apply to what was recorded."""

    @abstractmethod
    async def play(self, check: Prepared[Any], fault: Fault | None) -> Result:
        """The engine's verdict on what was recorded, with the fault in it."""

    @abstractmethod
    def candidates(self, fault: Fault) -> Iterator[Addition]:
        """What might catch it, the best first, and not yet verified."""


class Connection(Rehearsal):
    """A `tcp` or `tls` check."""

    async def record(self, check: Prepared[Any], context: Context) -> Result:
        self._observed = await check.probe(check, context)
        return replace(self._observed)

    async def faults(self, check: Prepared[Any]) -> list[Fault]:
        if self.real.certificates:
            return [self.slow_fault(), Fault(Kind.EXPIRING)]
        self.left_out.append((Fault(Kind.EXPIRING), "there is no TLS"))
        return [self.slow_fault()]

    async def play(self, check: Prepared[Any], fault: Fault | None) -> Result:
        async def probe(*_: object) -> Result:
            seconds, certificates = self.seconds, self._observed.certificates
            if fault and fault.kind is Kind.SLOW:
                require_in_time(seconds := seconds + delay_for(seconds), check.timeout)
            elif fault:
                certificates = (near_its_end(certificates[0]), *certificates[1:])
            return replace(self._observed, duration=seconds, certificates=certificates)

        return await run(replace(check, probe=probe), self.context)

    def candidates(self, fault: Fault) -> Iterator[Addition]:
        return time_limits(self.seconds) if fault.kind is Kind.SLOW else day_limits(self.real.certificates[0])
