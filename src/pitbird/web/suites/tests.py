"""Tests, and one test's results."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.installation.settings import Settings
from pitbird.jobs import past
from pitbird.jobs.kinds import JOB, TEST
from pitbird.projects import resources
from pitbird.projects.kinds import Link
from pitbird.projects.linking import by_kind, users_of
from pitbird.projects.tags import TaggedFilters
from pitbird.requirements.kind import REQUIREMENT
from pitbird.web.gathering import list_of, one_of, yaml_of
from pitbird.web.visits import Viewer

router = APIRouter(prefix="/tests")

_MOST_USERS_SHOWN = 50


@router.get("")
async def tests_page(viewer: Viewer, filters: Annotated[TaggedFilters, Query()]) -> HTMLResponse:
    return await viewer.show("suites/tests.html", list_of, TEST, filters)


@router.get("/{id}")
async def test_page(viewer: Viewer, id: str) -> HTMLResponse:
    return await viewer.show("suites/test.html", _test, id)


def _test(tx: Tx, scope: Scope, settings: Settings, test_id: str) -> dict[str, Any]:
    test, itself = resources.get(tx, scope, TEST.name, test_id), Link(TEST.name, test_id)
    users = by_kind(sorted(users_of(tx, scope, [itself], {})[itself]))
    found = {kind: list(resources.find(tx, scope, kind.name, users[kind.name]).values()) for kind in (JOB, REQUIREMENT)}
    return one_of(tx, scope, settings, TEST, test_id) | {
        "results": past.results_of(tx, scope, test, found[JOB]),
        "yaml": yaml_of(TEST, test),
        "users": {
            kind.name: (resources.views_of(tx, scope, settings, kind, some[:_MOST_USERS_SHOWN]), len(some))
            for kind, some in found.items()
        },
    }
