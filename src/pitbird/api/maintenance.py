from pitbird.api.resources import resource_routes
from pitbird.monitors.maintenance import MAINTENANCE

router = resource_routes(MAINTENANCE)
