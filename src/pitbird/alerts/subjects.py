"""A monitor or a job as its alerts know it."""

from typing import cast

from pitbird.alerts.troubles import Policy, Subject, SubjectKind
from pitbird.projects.kinds import Resource
from pitbird.schema.monitors import Watch

POLICY_KEYS = ("notify", "remind_every", "escalate")


def subject_of(resource: Resource) -> Subject:
    watch = Watch.model_validate({key: resource.definition[key] for key in POLICY_KEYS if key in resource.definition})
    after, to = (watch.escalate.after, watch.escalate.to) if watch.escalate else (None, ())
    policy = Policy() if resource.muted else Policy(watch.notify, watch.remind_every, after, to)
    return Subject(cast(SubjectKind, resource.kind), resource.id, resource.name, policy)
