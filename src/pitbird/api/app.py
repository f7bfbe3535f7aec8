"""The table of routers, and the application that serves them."""

from importlib import import_module

from fastapi import FastAPI

from pitbird import __version__
from pitbird.api.errors import ErrorBody, answer_errors
from pitbird.installation.parts import Installation

MAX_BODY = 2_000_000

# Each name is a module of this package with a `router`.
ROUTERS = (
    "health",
    "variables",
)


def create_app(installation: Installation) -> FastAPI:
    app = FastAPI(
        title="pitbird",
        version=__version__,
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses={"4XX": {"model": ErrorBody}, "5XX": {"model": ErrorBody}},
        generate_unique_id_function=lambda route: route.name,
        max_body_size=MAX_BODY,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.installation = installation
    answer_errors(app)
    for name in ROUTERS:
        app.include_router(import_module(f"pitbird.api.{name}").router)
    return app
