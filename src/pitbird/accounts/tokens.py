"""API tokens: shown once, stored as hashes."""

from typing import Literal

from sqlalchemy import func, or_

from pitbird.accounts import audit
from pitbird.accounts.access import TOKENS, role_of_token
from pitbird.accounts.credentials import hashed, new_secret
from pitbird.accounts.names import Name
from pitbird.accounts.roles import Role
from pitbird.accounts.scope import ACCESS_CHANGED, Scope
from pitbird.accounts.tables import tokens, users
from pitbird.db.database import AnyRow, Tx
from pitbird.db.paging import Page, PageRequest, fetch_page
from pitbird.db.tables import new_id
from pitbird.db.views import Moment, View
from pitbird.errors import ConflictError, NotFoundError
from pitbird.fields import Model, PositiveDuration

MOST_TOKENS = 1000
"""Valid ones, in each project."""

_WITH_MAKERS = TOKENS.add_columns(users.c.email.label("created_by")).outerjoin(users, users.c.id == tokens.c.user_id)


class TokenRequest(Model):
    name: Name
    role: Role = Role.VIEWER
    expires_in: PositiveDuration | None = 90 * 86400
    """Null for never."""


class TokenView(View):
    id: str
    name: str
    role: Role
    state: Literal["valid", "expired", "revoked"]
    created_by: str | None
    """The email of the person whose role limits it. Null if it stems from the operator, or the account is gone."""
    created_at: Moment
    expires_at: Moment | None
    revoked_at: Moment | None
    last_used_at: Moment | None
    """Up to five minutes behind."""


class NewToken(TokenView):
    token: str
    """Shown this once."""


def create_token(tx: Tx, scope: Scope, name: str, role: Role) -> str:
    """One that never expires."""
    return issue_token(tx, scope, TokenRequest(name=name, role=role, expires_in=None)).token


def issue_token(tx: Tx, scope: Scope, wanted: TokenRequest) -> NewToken:
    scope.require("token:create")
    scope.require_rank(wanted.role)
    is_valid = tokens.c.revoked_at.is_(None), or_(tokens.c.expires_at.is_(None), tokens.c.expires_at > tx.now)
    if tx.scalar(scope.select(tokens, func.count()).where(*is_valid)) >= MOST_TOKENS:
        raise ConflictError(f"A project can have {MOST_TOKENS} valid tokens. Revoke one.", code="too_many")
    secret, token_id = f"pit_live_{new_secret()}", new_id("tok")
    values = {"id": token_id, "name": wanted.name, "role": wanted.role, "hash": hashed(secret), "user_id": scope.person}
    expires_at = None if wanted.expires_in is None else tx.now + wanted.expires_in
    tx.execute(scope.insert(tokens).values(**values, created_at=tx.now, expires_at=expires_at))
    audit.record(tx, scope, "token.created", token_id, name=wanted.name, role=wanted.role)
    return NewToken(**dict(_get(tx, scope, token_id)), token=secret)


def list_tokens(tx: Tx, scope: Scope, wanted: PageRequest) -> Page[TokenView]:
    scope.require("token:view")
    rows, cursor = fetch_page(tx, _WITH_MAKERS.where(tokens.c.project_id == scope.project), tokens.c.id, wanted)
    return Page(items=[_view(row, tx.now) for row in rows], next=cursor)


def revoke_token(tx: Tx, scope: Scope, token_id: str) -> None:
    scope.require("token:delete")
    token = _get(tx, scope, token_id)
    scope.require_rank(token.role)
    if not token.revoked_at:
        tx.execute(scope.update(tokens).where(tokens.c.id == token_id).values(revoked_at=tx.now))
        audit.record(tx, scope, "token.revoked", token_id, name=token.name)
        tx.signal(ACCESS_CHANGED)


def _get(tx: Tx, scope: Scope, token_id: str) -> TokenView:
    row = tx.first(_WITH_MAKERS.where(tokens.c.project_id == scope.project, tokens.c.id == token_id))
    if not row:
        raise NotFoundError("token", token_id)
    return _view(row, tx.now)


def _view(row: AnyRow, now: float) -> TokenView:
    state = "revoked" if row.revoked_at else "expired" if row.expires_at and row.expires_at <= now else "valid"
    return TokenView.model_validate({**row._asdict(), "role": role_of_token(row), "state": state})
