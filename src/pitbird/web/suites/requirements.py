"""Requirements, each with the reason for its coverage."""

import shlex
from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

from pitbird.accounts.scope import Scope
from pitbird.assistance.service import is_on
from pitbird.db.database import Tx
from pitbird.db.paging import PageRequest
from pitbird.fields import LONGEST_ID
from pitbird.installation.settings import Settings
from pitbird.projects import resources
from pitbird.projects.kinds import Resource, listed
from pitbird.reasons import Status
from pitbird.requirements import documents
from pitbird.requirements.coverage import OUTDATED, Evidence
from pitbird.requirements.kind import REQUIREMENT, RequirementFilters, RequirementView, count_by_coverage
from pitbird.web.gathering import list_of, names_of, one_of, picked, to_edit
from pitbird.web.resource_pages import resource_pages

_NAMED_IN_A_SENTENCE = 3
_DECIDED_BY = {"failing": {Status.DOWN}, "missing": {Status.UNKNOWN}, "covered": {Status.UP, Status.DEGRADED}}


class _Why(NamedTuple):
    """The tests that decide a requirement's coverage."""

    named: list[Evidence]
    more: int


class _Recording(NamedTuple):
    line: str | None
    """None until the requirement says where it starts."""
    test_id: str
    test: Resource | None
    """Once it has been deployed."""


def _listed(tx: Tx, scope: Scope, settings: Settings, filters: RequirementFilters) -> dict[str, Any]:
    values = list_of(tx, scope, settings, REQUIREMENT, filters)
    values["may_draft"] = is_on(settings) and scope.may("model:use")
    return values | _explained(tx, scope, values["page"].items) | {"counts": count_by_coverage(tx, scope, filters)}


def _requirement(tx: Tx, scope: Scope, settings: Settings, requirement_id: str) -> dict[str, Any]:
    values = one_of(tx, scope, settings, REQUIREMENT, requirement_id)
    one = values["one"]
    wants_recording = one.definition.get("kind") == "browser" and not one.evidence
    return {
        **values,
        **_explained(tx, scope, [one]),
        "names": names_of(tx, scope, "test", (test.id for test in one.evidence)),
        "documents": documents.list_page(tx, scope, one.id, PageRequest()).items,
        "recording": _recording(tx, scope, one) if wants_recording else None,
    }


def _form(tx: Tx, scope: Scope, settings: Settings, requirement_id: str | None) -> dict[str, Any]:
    values = to_edit(tx, scope, settings, REQUIREMENT, requirement_id)
    return values | {"tests": picked(tx, scope, "test", listed(values["stored"].get("tests")))}


def _explained(tx: Tx, scope: Scope, found: Sequence[RequirementView]) -> dict[str, Any]:
    whys = {one.id: _why(one) for one in found}
    named = (test.id for why in whys.values() for test in why.named)
    return {"whys": whys, "names": names_of(tx, scope, "test", named), "outdated": OUTDATED}


def _why(requirement: RequirementView) -> _Why:
    deciding = [test for test in requirement.evidence if test.status in _DECIDED_BY[requirement.coverage]]
    return _Why(deciding[:_NAMED_IN_A_SENTENCE], len(deciding[_NAMED_IN_A_SENTENCE:]))


def _recording(tx: Tx, scope: Scope, requirement: RequirementView) -> _Recording:
    """The test is called as the requirement is, unless a monitor or another type of test has that id."""
    for number in count(1):
        test_id = requirement.id if number == 1 else f"{requirement.id[: LONGEST_ID - 8]}-{number}"
        test = resources.find(tx, scope, "test", [test_id]).get(test_id)
        test = None if test and test.archived_at else test
        if not names_of(tx, scope, "monitor", [test_id]) and (not test or "flow" in test.definition):
            break
    url = requirement.definition.get("url")
    return _Recording(url and shlex.join(["pitbird", "record", url, "--test", "--id", test_id]), test_id, test)


router = resource_pages(
    REQUIREMENT,
    RequirementFilters,
    listed=("suites/requirements.html", _listed),
    one=("suites/requirement.html", _requirement),
    form=("suites/requirement_form.html", _form),
)
