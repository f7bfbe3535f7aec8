"""Browser steps that several of a project's flows use."""

from collections.abc import Iterator

from pitbird.checks.flow import FlowSteps
from pitbird.fields import Model
from pitbird.projects.kinds import Kind


class SharedSteps(Model):
    steps: FlowSteps
    """What `use` stands for."""


def used_by(steps: FlowSteps) -> Iterator[str]:
    """The ids of the shared steps that these name themselves."""
    for step in steps:
        if step.use:
            yield step.use
        yield from used_by(step.optional or ())


SHARED_STEPS = Kind("shared_steps", "shared_steps", SharedSteps, most=1000)
