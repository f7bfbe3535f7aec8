from pitbird.projects.events import Event


class DeploymentChanged(Event):
    """A deployment began, or its status, phase or outcome changed, or a rollback was ordered."""

    type = "deployment.changed"
    id: str
    kind: str
    name: str
    status: str
    phase: str | None
    outcome: str | None
    ordered_by: str | None
