"""Trigger keys. One starts its job, and can do nothing else: it never becomes a Scope with a permission to read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from sqlalchemy import func, select

from pitbird.accounts import audit
from pitbird.accounts.credentials import hashed, new_secret
from pitbird.accounts.names import Name
from pitbird.accounts.roles import Role
from pitbird.accounts.scope import Actor, Scope, system_scope
from pitbird.accounts.tables import members, projects
from pitbird.db.database import AnyRow, Tx, in_batches
from pitbird.db.paging import Page, PageRequest, fetch_page
from pitbird.db.pruning import delete_batch
from pitbird.db.tables import new_id
from pitbird.db.views import Moment, View
from pitbird.errors import ConflictError, NotAllowedError, NotFoundError, NotSignedInError, TooManyError
from pitbird.fields import Model, PositiveDuration
from pitbird.installation.settings import Settings
from pitbird.jobs.tables import trigger_keys
from pitbird.projects import resources
from pitbird.projects.kinds import Resource
from pitbird.projects.tables import resources as resource_rows
from pitbird.runs import service as runs
from pitbird.runs.views import State

MOST_KEYS, MOST_USES_A_MINUTE = 50, 30

_PREFIX = "pit_trigger_"
_DEAD_KEYS_LISTED_S = 30 * 86400
_key = trigger_keys.c
# Somebody who is invited again does not get their keys back.
_MAKER_IS_A_MEMBER = (
    select(members.c.user_id)
    .join(projects, projects.c.organisation_id == members.c.organisation_id)
    .where(projects.c.id == _key.project_id, members.c.user_id == _key.user_id, members.c.joined_at <= _key.created_at)
    .exists()
)
_IS_REVOKED = _key.revoked_at.is_not(None) | (_key.user_id.is_not(None) & ~_MAKER_IS_A_MEMBER)
_COLUMNS = (trigger_keys, _IS_REVOKED.label("is_revoked"))


class KeyRequest(Model):
    name: Name = "trigger key"
    expires_in: PositiveDuration | None = None
    """Never, if absent."""


class KeyView(View):
    id: str
    name: str
    state: Literal["valid", "expired", "revoked"]
    """`revoked` also once the person who made it has left the organisation."""
    created_at: Moment
    expires_at: Moment | None
    revoked_at: Moment | None
    last_used_at: Moment | None


class NewKey(KeyView):
    key: str
    """Shown this once."""


class Triggered(View):
    id: str
    state: State
    url: str
    """The run's page in the web app, for those who are signed in."""


def create(tx: Tx, scope: Scope, job_id: str, wanted: KeyRequest) -> NewKey:
    scope.require("trigger_key:create")
    job = resources.get(tx, scope, "job", job_id)
    is_valid = (~_IS_REVOKED, _key.expires_at.is_(None) | (_key.expires_at > tx.now))
    if tx.scalar(scope.select(trigger_keys, func.count()).where(_key.job == job.key, *is_valid)) >= MOST_KEYS:
        raise ConflictError(f"A job can have {MOST_KEYS} valid keys. Revoke one.", code="too_many")
    secret, key_id = _PREFIX + new_secret(), new_id("key")
    values = {"id": key_id, "job": job.key, "name": wanted.name, "hash": hashed(secret), "user_id": scope.person}
    expires_at = None if wanted.expires_in is None else tx.now + wanted.expires_in
    tx.execute(scope.insert(trigger_keys).values(**values, created_at=tx.now, expires_at=expires_at))
    audit.record(tx, scope, "trigger_key.created", key_id, name=wanted.name, job=job.id)
    return NewKey(**dict(_get(tx, scope, job, key_id)), key=secret)


def list_page(tx: Tx, scope: Scope, job_id: str, wanted: PageRequest) -> Page[KeyView]:
    scope.require("trigger_key:view")
    query = scope.select(trigger_keys, *_COLUMNS).where(_key.job == resources.get(tx, scope, "job", job_id).key)
    rows, cursor = fetch_page(tx, query, _key.id, wanted)
    return Page(items=[_view(row, tx.now) for row in rows], next=cursor)


def revoke(tx: Tx, scope: Scope, job_id: str, key_id: str) -> None:
    scope.require("trigger_key:delete")
    key = _get(tx, scope, resources.get(tx, scope, "job", job_id), key_id)
    if not key.revoked_at:
        tx.execute(scope.update(trigger_keys).where(_key.id == key_id).values(revoked_at=tx.now))
        audit.record(tx, scope, "trigger_key.revoked", key_id, name=key.name, job=job_id)


def forget(tx: Tx, scope: Scope, jobs: Sequence[int]) -> None:
    """Of archived jobs, since a later job of the same id takes over the row."""
    for batch in in_batches(jobs):
        tx.execute(scope.delete(trigger_keys).where(_key.job.in_(batch)))


def admit(tx: Tx, secret: str, job_id: str) -> tuple[AnyRow, Resource]:
    """The key and its job. It only reads, and never looks `job_id` up."""
    if not secret.startswith(_PREFIX):
        raise NotSignedInError(f"Send a {_PREFIX} key as `Authorization: Bearer`. With a token, use the job's /run.")
    key = tx.first(select(*_COLUMNS).where(_key.hash == hashed(secret)))
    if not key or key.is_revoked:
        raise NotSignedInError("This trigger key is not known, or no longer valid.")
    if _view(key, tx.now).state == "expired":
        raise NotSignedInError("This trigger key has expired.")
    job = Resource._make(tx.execute(select(resource_rows).where(resource_rows.c.key == key.job)).one())
    if job.id != job_id:
        raise NotAllowedError("This trigger key is for another job.")
    if _uses_this_minute(key, tx.now) >= MOST_USES_A_MINUTE:
        raise TooManyError(f"A key starts at most {MOST_USES_A_MINUTE} runs a minute.", retry_after=60 - tx.now % 60)
    return key, job


def trigger(tx: Tx, settings: Settings, secret: str, job_id: str) -> Triggered:
    key, job = admit(tx, secret, job_id)
    actor, only_to_run = Actor("key", key.id, key.name), frozenset({"job:run"})
    scope = replace(system_scope(tx, key.project_id), actor=actor, permissions=only_to_run, role=Role.VIEWER)
    uses = _uses_this_minute(key, tx.now) + 1
    tx.execute(scope.update(trigger_keys).where(_key.id == key.id).values(last_used_at=tx.now, uses=uses))
    run = runs.request(tx, scope, settings, job, "key")
    return Triggered(id=run.id, state=run.state, url=settings.page_url(f"/runs/{run.id}", scope.project))


def prune(tx: Tx, settings: Settings) -> bool:
    long_ago = tx.now - _DEAD_KEYS_LISTED_S
    return delete_batch(tx, trigger_keys, (_key.revoked_at < long_ago) | (_key.expires_at < long_ago))


def _uses_this_minute(key: AnyRow, now: float) -> int:
    return int(key.uses) if (key.last_used_at or 0) // 60 == now // 60 else 0


def _get(tx: Tx, scope: Scope, job: Resource, key_id: str) -> KeyView:
    if not (row := tx.first(scope.select(trigger_keys, *_COLUMNS).where(_key.job == job.key, _key.id == key_id))):
        raise NotFoundError("trigger key", key_id)
    return _view(row, tx.now)


def _view(row: AnyRow, now: float) -> KeyView:
    state = "revoked" if row.is_revoked else "expired" if row.expires_at and row.expires_at <= now else "valid"
    return KeyView.model_validate({**row._asdict(), "state": state})
