"""What a drill may suggest, and a check with that added."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pitbird.assertions.expect import Expect
from pitbird.checks.flow.model import Condition
from pitbird.checks.types import Check
from pitbird.schema.plain import plain


@dataclass(frozen=True, slots=True)
class Addition:
    """In the manifest's spelling: a part of `expect`, for the check or one of its steps, or a flow's outcome."""

    expect: dict[str, Any] | None = None
    step: int | None = None
    outcome: dict[str, Any] | None = None

    @property
    def written(self) -> dict[str, Any]:
        return {"outcomes": [self.outcome]} if self.outcome else {"expect": self.expect}


def with_additions(check: Check, additions: Iterable[Addition]) -> Check:
    for addition in additions:
        if addition.outcome and check.flow:
            outcomes = (*check.flow.outcomes, Condition.model_validate(addition.outcome))
            change: dict[str, Any] = {"flow": check.flow.model_copy(update={"outcomes": outcomes})}
        elif addition.step and check.steps:
            steps, at = list(check.steps), addition.step - 1
            steps[at] = steps[at].model_copy(update={"expect": _merged(steps[at].expect, addition)})
            change = {"steps": tuple(steps)}
        else:
            change = {"expect": _merged(check.expect, addition)}
        check = check.model_copy(update=change)
    return check


def replacements(improved: Check, additions: Iterable[Addition]) -> list[tuple[int | None, dict[str, Any]]]:
    """Each block that the additions change, whole and with its step, to take the place of the manifest's."""
    blocks: dict[tuple[int, bool], dict[str, Any]] = {}
    for addition in additions:
        if addition.outcome and improved.flow:
            blocks[0, True] = {"outcomes": plain(improved.flow.outcomes)}
        else:
            holder = improved.steps[addition.step - 1] if addition.step and improved.steps else improved
            blocks[addition.step or 0, False] = {"expect": plain(holder.expect)}
    return [(step or None, block) for (step, _), block in sorted(blocks.items())]


def _merged(expect: Expect, addition: Addition) -> Expect:
    """Read back from its own spelling, so that what is verified is what is shown."""
    added = Expect.model_validate(addition.expect)
    both = {name: _both(getattr(expect, name), getattr(added, name)) for name in added.model_fields_set}
    return Expect.model_validate(plain(expect.model_copy(update=both)))


def _both(old: Any, new: Any) -> Any:
    if isinstance(new, dict):
        return (old or {}) | {key: _both((old or {}).get(key), matchers) for key, matchers in new.items()}
    return (*(old or ()), *(matchers for matchers in new if matchers not in (old or ())))
