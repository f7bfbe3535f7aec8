"""Puts shared steps in the place of each `use`."""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from pydantic import ValidationError

from pitbird.checks.flow.model import MOST_STEPS, Flow, FlowStep, FlowSteps
from pitbird.references import REFERENCE, names_in

_DEEPEST = 10


def expand(flow: Flow, shared: Mapping[str, FlowSteps]) -> Flow:
    """Every `use` must name shared steps. Raises ValueError with a sentence for the user."""
    taken = count(1)

    def expanded(steps: FlowSteps, depth: int) -> Iterator[FlowStep]:
        if depth > _DEEPEST:
            raise ValueError(f"has steps nested more than {_DEEPEST} deep")
        for step in steps:
            if step.use:
                yield from _with_parameters(step, tuple(expanded(shared[step.use], depth + 1)))
            elif next(taken) > MOST_STEPS:
                raise ValueError(f"has more than {MOST_STEPS} steps")
            elif step.optional:
                yield _validated({"optional": tuple(expanded(step.optional, depth + 1))}, "shared steps")
            else:
                yield step

    return flow.model_copy(update={"steps": tuple(expanded(flow.steps, 0))})


def _with_parameters(use: FlowStep, steps: FlowSteps) -> Iterator[FlowStep]:
    parameters = use.parameters or {}
    # A misspelled parameter would otherwise sign in with another flow's account.
    if unused := sorted(parameters.keys() - names_in(steps)):
        raise ValueError(f"the shared steps {use.use!r} have no ${{{unused[0]}}}, which `with` sets")
    for step in steps:
        yield _validated(_replaced(step.model_dump(exclude_unset=True), parameters), f"the shared steps {use.use!r}")


def _replaced(value: Any, parameters: Mapping[str, str]) -> Any:
    if isinstance(value, str):
        return REFERENCE.sub(lambda reference: parameters.get(reference[1], reference[0]), value)
    if isinstance(value, dict):
        return {key: _replaced(item, parameters) for key, item in value.items()}
    return [_replaced(item, parameters) for item in value] if isinstance(value, tuple) else value


def _validated(step: dict[str, Any], source: str) -> FlowStep:
    try:
        return FlowStep.model_validate(step)
    except ValidationError as error:
        raise ValueError(f"with {source}, {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None
