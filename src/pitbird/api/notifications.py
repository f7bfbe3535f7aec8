from pitbird.alerts.channels import NOTIFICATION
from pitbird.alerts.trials import try_channel
from pitbird.alerts.views import DeliveryView
from pitbird.api.calls import Caller
from pitbird.api.resources import resource_routes

router = resource_routes(NOTIFICATION)


@router.post("/{id}/test")
async def test_notification(call: Caller, id: str) -> DeliveryView:
    """Sends a test now, once. `state` is `delivered` or `failed`."""
    return await try_channel(call.installation, call.scope, id)
