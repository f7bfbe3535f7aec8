"""The kind `requirement`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, case, select

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx, in_batches
from pitbird.installation.settings import Settings
from pitbird.jobs import latest
from pitbird.jobs.tables import test_states
from pitbird.projects.kinds import Kind, Link, Resource, ResourceView, listed
from pitbird.projects.tables import is_linked, links, resources
from pitbird.projects.tags import TaggedFilters
from pitbird.reasons import Reason, Status
from pitbird.requirements import documents
from pitbird.requirements.coverage import Coverage, Evidence, coverage_of, evidence_of
from pitbird.schema.groups import Requirement

_MOST_TESTS = 1000


class RequirementView(ResourceView):
    tags: list[str]
    coverage: Coverage
    evidence: list[Evidence]
    """For each linked test, by id."""
    documents: int
    """How many it has."""


class RequirementFilters(TaggedFilters):
    coverage: Coverage | None = None

    def clauses(self, tx: Tx, scope: Scope) -> list[ColumnElement[bool]]:
        clauses = super().clauses(tx, scope)
        return [*clauses, _coverage(tx, scope) == self.coverage] if self.coverage else clauses


def count_by_coverage(tx: Tx, scope: Scope, filters: RequirementFilters) -> Counter[Coverage]:
    """Of those that pass the other filters."""
    scope.require("requirement:view")
    query = scope.select(resources, _coverage(tx, scope)).where(resources.c.kind == REQUIREMENT.name)
    return Counter(coverage for (coverage,) in tx.all(query.where(*TaggedFilters.clauses(filters, tx, scope))))


def _coverage(tx: Tx, scope: Scope) -> ColumnElement[Coverage]:
    """`coverage_of` in SQL, so that a filtered page reads no more requirements than it needs."""
    test, is_current = resources.alias(), latest.is_current(tx, scope)
    states = select(test_states.c.test).select_from(links.join(test, is_linked(test)).join(test_states))
    its_own = states.where(links.c.source == resources.c.key, links.c.kind == "test")
    is_down, passes = (
        is_current & test_states.c.reason.in_([reason for reason in Reason if reason.status in statuses])
        for statuses in ([Status.DOWN], [Status.UP, Status.DEGRADED])
    )
    return case(
        (its_own.where(is_down).exists(), "failing"),
        (~its_own.where(~passes).exists() & its_own.exists(), "covered"),
        else_="missing",
    )


def _evidence(tx: Tx, scope: Scope, keys: Sequence[int]) -> dict[int, list[Evidence]]:
    """By the requirement's key."""
    test = resources.c
    query = scope.pick(links, links.c.source, test.key, test.id).join(resources, is_linked()).order_by(links.c.id)
    linked = [
        row
        for batch in in_batches(keys)
        for row in tx.all(query.where(links.c.kind == "test", links.c.source.in_(batch)))
    ]
    ids = {key: test_id for _, key, test_id in linked}
    results = latest.results(tx, scope, list(ids))
    of_tests = {key: evidence_of(test_id, results.get(key)) for key, test_id in ids.items()}
    evidence = defaultdict(list)
    for requirement, key, _ in linked:
        evidence[requirement].append(of_tests[key])
    return evidence


def _describe(tx: Tx, scope: Scope, settings: Settings, found: Sequence[Resource]) -> list[dict[str, Any]]:
    keys = [one.key for one in found]
    evidence, counts = _evidence(tx, scope, keys), documents.counts(tx, scope, keys)
    return [
        {
            "tags": listed(one.definition.get("tags")),
            "coverage": coverage_of(evidence[one.key]),
            "evidence": evidence[one.key],
            "documents": counts.get(one.key, 0),
        }
        for one in found
    ]


def _links(requirement: Requirement) -> Iterable[Link]:
    return (Link("test", test) for test in requirement.tests)


def _vet(requirement: Requirement) -> None:
    if len(requirement.tests) > _MOST_TESTS:
        raise ValueError(f"a requirement takes at most {_MOST_TESTS:,} tests")


REQUIREMENT = Kind(
    "requirement",
    "requirements",
    Requirement,
    links=_links,
    vet=_vet,
    view=RequirementView,
    describe=_describe,
    filters=RequirementFilters,
    most=20_000,
)
