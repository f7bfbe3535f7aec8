"""Kinds that a server only keeps, so that `pull` gives them back. It never runs a guard's commands."""

from pydantic import TypeAdapter, ValidationError

from pitbird.projects.kinds import Kind, Link
from pitbird.schema.document import spelled
from pitbird.schema.guard_credentials import commands_with_credentials, literal_credentials
from pitbird.schema.guards import Guard, GuardId
from pitbird.schema.plain import plain


def _guard_id(text: str) -> str:
    try:
        return TypeAdapter(GuardId).validate_python(text)
    except ValidationError:
        raise ValueError("is not an id that a guard can have") from None


def _vet_guard(guard: Guard) -> None:
    data = plain(guard)
    places = [*(place.path for place in literal_credentials(data)), *commands_with_credentials(data)]
    if places:
        listed = ", ".join(dict.fromkeys(map(spelled, places)))
        raise ValueError(f"has a literal credential in {listed}, which every viewer could read; write ${{A_NAME}}")


GUARD = Kind(
    "guard",
    "guards",
    Guard,
    links=lambda guard: (Link("notification", channel) for channel in guard.notify or ()),
    vet=_vet_guard,
    identify=_guard_id,
    most=1000,
)
