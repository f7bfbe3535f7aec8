"""API tokens: shown once, stored as hashes."""

import secrets
from dataclasses import replace
from hashlib import sha256

from sqlalchemy import select

from pitbird.accounts import audit
from pitbird.accounts.roles import Role, permissions_of
from pitbird.accounts.scope import Actor, Scope, system_scope
from pitbird.accounts.tables import tokens
from pitbird.db.database import Tx
from pitbird.db.tables import new_id
from pitbird.errors import NotSignedInError


def hashed(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()


def create_token(tx: Tx, scope: Scope, name: str, role: Role) -> str:
    scope.require("token:create")
    token, token_id = f"pit_live_{secrets.token_hex(24)}", new_id("tok")
    tx.execute(scope.insert(tokens).values(id=token_id, name=name, role=role, hash=hashed(token), created_at=tx.now))
    audit.record(tx, scope, "token.created", token_id, name=name, role=role)
    return token


def scope_of_token(tx: Tx, token: str) -> Scope:
    row = tx.first(select(tokens).where(tokens.c.hash == hashed(token)))
    if not row or row.revoked_at or (row.expires_at and row.expires_at <= tx.now):
        raise NotSignedInError("This token is not known, or no longer valid.")
    actor = Actor("token", row.id, row.name)
    return replace(system_scope(tx, row.project_id), permissions=permissions_of(Role(row.role)), actor=actor)
