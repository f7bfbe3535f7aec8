from pitbird.api.calls import Caller
from pitbird.api.resources import resource_routes
from pitbird.jobs import running
from pitbird.jobs.kinds import TEST
from pitbird.runs.service import RunRequest
from pitbird.runs.views import RunView

router = resource_routes(TEST)


@router.post("/{id}/run", status_code=202)
async def run_test(call: Caller, id: str, body: RunRequest | None = None) -> RunView:
    return await call.write(running.run_now, call.installation.settings, TEST.name, id, body or RunRequest())
