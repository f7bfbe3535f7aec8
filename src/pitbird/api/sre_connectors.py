from pitbird.api.calls import Caller
from pitbird.api.resources import resource_routes
from pitbird.triage.connectors import CONNECTOR
from pitbird.triage.views import ConnectorTrial

router = resource_routes(CONNECTOR, under="/api/sre")


@router.post("/{id}/test")
async def test_connector(call: Caller, id: str) -> ConnectorTrial:
    """Asks all of its queries now, and stores nothing."""
    from pitbird.triage.live import try_connector

    return await try_connector(call.installation, call.scope, id)
