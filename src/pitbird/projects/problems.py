"""Why changes are refused, each reason with the resource and the place that it is about."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pitbird.errors import ConflictError, InputError
from pitbird.projects.kinds import Link
from pitbird.schema.document import spelled

MOST_PROBLEMS = 1000
_MOST_NAMED = 10


class Problem(NamedTuple):
    kind: str
    id: str
    path: tuple[str | int, ...]
    """The keys and positions that lead to it in the definition."""
    message: str
    code: str = "invalid"

    def __str__(self) -> str:
        where = f"{spelled(self.path)}: " if self.path else ""
        return f"{Link(self.kind, self.id)}: {where}{self.message}"


class ProblemsError(InputError):
    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems = problems[:MOST_PROBLEMS]
        more = [f"and {len(problems) - MOST_PROBLEMS} more"] if len(problems) > MOST_PROBLEMS else []
        super().__init__("\n".join([*map(str, self.problems), *more]), code=problems[0].code)


class ConflictsError(ProblemsError, ConflictError):
    """The changes are valid, but other resources stand in their way."""


class StaleError(ConflictError):
    def __init__(self, resource: Link) -> None:
        super().__init__(f"The {resource} has changed since it was read. Get it again.", code="stale")


def listed(things: Iterable[object]) -> str:
    texts = sorted(map(str, things))
    return ", ".join(texts[:_MOST_NAMED]) + (f" and {len(texts) - _MOST_NAMED} more" if texts[_MOST_NAMED:] else "")
