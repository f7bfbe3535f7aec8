"""What services hand out: the shapes of the API's answers."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, PlainSerializer, WithJsonSchema


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


Moment = Annotated[
    float, PlainSerializer(iso_time, when_used="json"), WithJsonSchema({"type": "string", "format": "date-time"})
]
"""Seconds since 1970, shown in UTC as RFC 3339 has it."""


class View(BaseModel):
    """Only its own fields leave the server, whatever else the row holds."""

    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True, defer_build=True)
