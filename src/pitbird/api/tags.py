from pitbird.api.resources import resource_routes
from pitbird.projects.tags import TAG

# A tag may hold a slash, as in `team/payments`.
router = resource_routes(TAG, "/{id:path}")
