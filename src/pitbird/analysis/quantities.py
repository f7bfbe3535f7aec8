"""A signal's values and limits: rates, durations or plain numbers."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from pitbird.units import parse_duration

Unit = Literal["rate", "duration", "number"]

_NUMBER = re.compile(r"([-+]?(?:[0-9]{1,30}\.?[0-9]{0,30}|\.[0-9]{1,30})(?:[eE][-+]?[0-9]{1,2})?)\s*(%?)")


@dataclass(frozen=True, slots=True)
class Quantity:
    amount: float
    unit: Unit
    text: str

    def __str__(self) -> str:
        return self.text

    def fits(self, unit: Unit) -> bool:
        """Whether it is clear what this means among values of `unit`: 0.05 is 5%, but 5 may be 5% or 500%."""
        if self.unit != "number":
            return self.unit == unit
        return unit == "number" or self.amount == 0 or (unit == "rate" and 0 < self.amount < 1)


def parse_quantity(given: object) -> Quantity:
    text = given.strip() if isinstance(given, str) else ""
    if number := _NUMBER.fullmatch(text):
        # Decimal, so that 5.2% and 0.052 are the same float.
        return Quantity(float(Decimal(number[1]) / (100 if number[2] else 1)), "rate" if number[2] else "number", text)
    try:
        # Rounded, so that 700ms and 0.7s are the same float.
        return Quantity(round(parse_duration(text), 9), "duration", text)
    except ValueError:
        got = f", got {text!r:.60}" if text else ""
        raise ValueError(f"expected a rate, a duration or a number, such as 5.2%, 800ms or 120{got}") from None
