"""A flow's trace as the database holds it."""

from typing import Any

from pitbird.drift.trace import Trace
from pitbird.errors import UnavailableError

FORMAT = 1


def pack(trace: Trace) -> dict[str, Any]:
    return {"version": FORMAT, "trace": trace.model_dump(mode="json", exclude_none=True)}


def unpack(stored: dict[str, Any]) -> Trace:
    if stored["version"] > FORMAT:
        raise UnavailableError("A flow's trace was stored by a newer pitbird. Upgrade this one.", code="newer_format")
    return Trace.model_validate(stored["trace"])
