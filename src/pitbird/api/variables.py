from pitbird.api.resources import resource_routes
from pitbird.projects.variables import VARIABLE

router = resource_routes(VARIABLE)
