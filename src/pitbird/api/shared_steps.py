from pitbird.api.resources import resource_routes
from pitbird.projects.shared_steps import SHARED_STEPS

router = resource_routes(SHARED_STEPS)
