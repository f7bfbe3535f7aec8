"""Who changed what. An entry is written in the transaction of its change."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AwareDatetime, Field
from sqlalchemy import Insert, or_, select

from pitbird.accounts.names import as_email
from pitbird.accounts.scope import Actor, Scope
from pitbird.accounts.tables import audit_log, members
from pitbird.db.database import Tx
from pitbird.db.paging import Page, PageRequest, fetch_page
from pitbird.db.views import Moment, View

_Wanted = Annotated[str, Field(min_length=1, max_length=300)] | None


class AuditFilters(PageRequest):
    action: _Wanted = None
    """Such as `token.created`, or `token` for all of its actions."""
    actor: _Wanted = None
    """An id, an email or a token's name."""
    target: _Wanted = None
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None


class AuditEntry(View):
    at: Moment
    actor_kind: str
    actor_id: str
    actor_name: str
    action: str
    target: str
    detail: dict[str, Any]
    project_id: str | None
    """Null for what concerns the whole organisation."""


def record(tx: Tx, scope: Scope, action: str, target: str, **detail: Any) -> None:
    """`action` reads like `alert.acknowledged`. The detail never holds a secret."""
    record_many(tx, scope, [(action, target, detail)])


def record_many(tx: Tx, scope: Scope, entries: Iterable[tuple[str, str, dict[str, Any]]]) -> None:
    by = _by(tx, scope.actor).values(organisation_id=scope.organisation, project_id=scope.project)
    tx.execute_many(by, [{"action": action, "target": target, "detail": detail} for action, target, detail in entries])


def record_for_organisation(tx: Tx, organisation: str, actor: Actor, action: str, target: str, **detail: Any) -> None:
    """Every project of the organisation shows it, so it names none."""
    tx.execute(_by(tx, actor).values(organisation_id=organisation, action=action, target=target, detail=detail))


def record_for_account(tx: Tx, user: str, actor: Actor, action: str, **detail: Any) -> None:
    """In each organisation that the person belongs to."""
    theirs = tx.all(select(members.c.organisation_id).where(members.c.user_id == user))
    by = _by(tx, actor).values(action=action, target=user, detail=detail)
    tx.execute_many(by, [{"organisation_id": row.organisation_id} for row in theirs])


def list_entries(tx: Tx, scope: Scope, wanted: AuditFilters) -> Page[AuditEntry]:
    """Newest first: the project's, and those that concern its whole organisation."""
    scope.require("audit:view")
    entry = audit_log.c
    query = select(audit_log).where(
        entry.organisation_id == scope.organisation, or_(entry.project_id == scope.project, entry.project_id.is_(None))
    )
    if wanted.action:
        of_that_kind = entry.action.startswith(f"{wanted.action}.", autoescape=True)
        query = query.where(or_(entry.action == wanted.action, of_that_kind))
    if wanted.actor:
        names = (wanted.actor.strip(), as_email(wanted.actor))
        query = query.where(or_(entry.actor_id == wanted.actor.strip(), entry.actor_name.in_(names)))
    if wanted.target:
        query = query.where(entry.target == wanted.target)
    if wanted.since:
        query = query.where(entry.at >= wanted.since.timestamp())
    if wanted.until:
        query = query.where(entry.at < wanted.until.timestamp())
    rows, cursor = fetch_page(tx, query, entry.key, wanted, newest_first=True)
    return Page(items=[AuditEntry.model_validate(row) for row in rows], next=cursor)


def _by(tx: Tx, actor: Actor) -> Insert:
    return audit_log.insert().values(at=tx.now, actor_kind=actor.kind, actor_id=actor.id, actor_name=actor.name)
