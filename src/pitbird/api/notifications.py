from pitbird.alerts.channels import NOTIFICATION
from pitbird.api.resources import resource_routes

router = resource_routes(NOTIFICATION)
