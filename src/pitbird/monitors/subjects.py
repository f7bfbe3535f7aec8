"""A monitor as its alerts know it."""

from pitbird.alerts.troubles import Policy, Subject
from pitbird.projects.kinds import Resource
from pitbird.schema.monitors import Watch

_OF_THE_POLICY = ("notify", "remind_every", "escalate")


def subject_of(resource: Resource) -> Subject:
    watch = Watch.model_validate(
        {key: resource.definition[key] for key in _OF_THE_POLICY if key in resource.definition}
    )
    after, to = (watch.escalate.after, watch.escalate.to) if watch.escalate else (None, ())
    return Subject("monitor", resource.id, resource.name, Policy(watch.notify, watch.remind_every, after, to))


def listed(value: str | list[str] | None) -> list[str]:
    """A field of the type `Texts`, from a stored definition."""
    return [value] if isinstance(value, str) else [str(one) for one in value or ()]
