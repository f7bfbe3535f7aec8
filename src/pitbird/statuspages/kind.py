"""The kind `status_page`."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import func

from pitbird.accounts.credentials import new_secret
from pitbird.accounts.roles import least_role_for
from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.errors import InputError
from pitbird.installation.settings import Settings
from pitbird.projects import editing, resources
from pitbird.projects.kinds import Kind, Link, Resource, ResourceView, Saved
from pitbird.projects.problems import Problem, ProblemsError
from pitbird.projects.steps import Step
from pitbird.schema.status_pages import (
    LONGEST_DESCRIPTION,
    LONGEST_NAME,
    MOST_COMPONENTS,
    MOST_MONITORS,
    Following,
    Image,
    StatusPage,
)
from pitbird.statuspages import domains, sites
from pitbird.statuspages.domains import DomainView
from pitbird.statuspages.events import DIRECTORY_CHANGED, topic_of
from pitbird.statuspages.tables import incidents, pages, subscribers


class StatusPageView(ResourceView):
    url: str
    """It stays for good."""
    domain: DomainView | None
    open_incidents: int
    subscribers: int
    """Confirmed ones."""


def upload_logo(
    tx: Tx, scope: Scope, settings: Settings, page_id: str, content: bytes, if_match: str | None = None
) -> ResourceView:
    """An edit of the definition's `logo`, so that there is one truth."""
    scope.require("status_page:update")
    try:
        logo = Image.of(content)
    except ValueError as error:
        raise InputError(f"The logo {error}.", code="invalid") from None
    return editing.save(tx, scope, settings, editing.Edit("patch", STATUS_PAGE, page_id, {"logo": logo.url}, if_match))


def can_send_mail(tx: Tx, scope: Scope, channel_id: str | None) -> bool:
    return channel_id is not None and "email" in resources.get(tx, scope, "notification", channel_id).definition


def refusals_ahead(scope: Scope, steps: Sequence[Step]) -> Iterator[str]:
    """What a plan alone does not show: that this caller would be refused when it is applied."""
    for step in steps:
        if step.change.kind is STATUS_PAGE:
            needed = _privileges(_in_force(step.before), step.after.definition if step.after else {})
            for permission in (one for one in needed if not scope.may(one)):
                deed = f"{needed[permission]} {step.change.link}"
                yield f"Only an {least_role_for(permission)} may {deed}, so a deploy with your role is refused."


def _privileges(old: dict[str, Any], new: dict[str, Any]) -> dict[str, str]:
    """The permissions that a change takes beyond editing, each with what it is for."""
    needed = {"status_page:publish": "publish"} if new.get("public") and not old.get("public") else {}
    return needed | ({"status_page:domain": "change the domain of"} if new.get("domain") != old.get("domain") else {})


def _in_force(before: Resource | None) -> dict[str, Any]:
    return before.definition if before and not before.archived_at else {}


def _links(page: StatusPage) -> Iterator[Link]:
    for component in page.components.values():
        if isinstance(component, Following):
            yield Link("service", component.service)
        else:
            yield from (Link("monitor", monitor) for monitor in component)
    if page.subscribe.email:
        yield Link("notification", page.subscribe.email)


def _vet(page: StatusPage) -> None:
    monitors = sum(len(one) for one in page.components.values() if not isinstance(one, Following))
    if len(page.components) > MOST_COMPONENTS or monitors > MOST_MONITORS:
        raise ValueError(f"takes at most {MOST_COMPONENTS} components, with {MOST_MONITORS:,} monitors in all")
    if any(len(name) > LONGEST_NAME for name in (page.name or "", *page.components)):
        raise ValueError(f"takes names of at most {LONGEST_NAME} characters")
    if len(page.description or "") > LONGEST_DESCRIPTION:
        raise ValueError(f"takes a description of at most {LONGEST_DESCRIPTION:,} characters")


def _saved(tx: Tx, scope: Scope, saved: Sequence[Saved]) -> None:
    for resource, page, before in saved:
        old = _in_force(before)
        for permission in _privileges(old, resource.definition):
            scope.require(permission)
        if page.domain != old.get("domain"):
            domains.release(tx, resource.key)
        if page.subscribe.email and not can_send_mail(tx, scope, page.subscribe.email):
            message = f"{page.subscribe.email!r} is not an email channel"
            raise ProblemsError([Problem(resource.kind, resource.id, ("subscribe", "email"), message)])
        if not before:
            new = {"page": resource.key, "address": sites.free_address(tx, resource.id), "challenge": new_secret()}
            tx.execute(scope.insert(pages).values(**new, is_public=False))
        _show(tx, scope, resource.key, to_anybody=page.public)


def _archived(tx: Tx, scope: Scope, removed: Sequence[Resource]) -> None:
    for page in removed:
        for permission in _privileges(page.definition, {}):
            scope.require(permission)
        if page.definition.get("domain"):
            domains.release(tx, page.key)
        _show(tx, scope, page.key, to_anybody=False)


def _show(tx: Tx, scope: Scope, page: int, *, to_anybody: bool) -> None:
    tx.execute(scope.update(pages).where(pages.c.page == page).values(is_public=to_anybody))
    tx.signal(DIRECTORY_CHANGED)
    tx.signal(topic_of(page))


def _describe(tx: Tx, scope: Scope, settings: Settings, found: Sequence[Resource]) -> list[dict[str, Any]]:
    keys = [page.key for page in found]
    site_of = {site.page: site for site in sites.where(tx, pages.c.page.in_(keys))}
    counts = {}
    for table, ended in ((incidents, incidents.c.resolved_at), (subscribers, subscribers.c.confirm_by)):
        query = scope.select(table, table.c.page, func.count()).where(table.c.page.in_(keys), ended.is_(None))
        counts[table] = {row[0]: row[1] for row in tx.all(query.group_by(table.c.page))}
    return [
        {
            "url": site_of[page.key].url(settings),
            "domain": (name := page.definition.get("domain")) and domains.view_of(settings, site_of[page.key], name),
            "open_incidents": counts[incidents].get(page.key, 0),
            "subscribers": counts[subscribers].get(page.key, 0),
        }
        for page in found
    ]


STATUS_PAGE = Kind(
    "status_page",
    "status_pages",
    StatusPage,
    links=_links,
    vet=_vet,
    saved=_saved,
    archived=_archived,
    view=StatusPageView,
    describe=_describe,
    most=100,
)
