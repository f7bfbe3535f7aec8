"""The kind `connector`."""

from pitbird.projects.kinds import Kind, Link, ResourceView
from pitbird.schema.connectors import Connector


class ConnectorView(ResourceView):
    queries: list[str]
    """Their names."""


CONNECTOR = Kind(
    "connector",
    "connectors",
    Connector,
    links=lambda connector: (Link("service", id) for query in connector.queries.values() for id in query.services),
    view=ConnectorView,
    describe=lambda _tx, _scope, _settings, found: [{"queries": [*one.definition["queries"]]} for one in found],
    most=20,
)
