"""What the routes of agents call."""

from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import bindparam, select

from pitbird.accounts.credentials import hashed
from pitbird.accounts.roles import Role
from pitbird.accounts.scope import Actor, Scope, system_scope
from pitbird.db.database import Tx
from pitbird.errors import NotSignedInError
from pitbird.locations.tables import location_tokens, locations

PREFIX = "pit_agent_"
CHANGED = "locations"
"""The topic that is signalled when a location is added, or a silent one is heard again."""

_BY_HASH = (
    select(*locations.c["key", "id", "project_id"], location_tokens.c.id.label("token"))
    .join(location_tokens)
    .where(location_tokens.c.hash == bindparam("hash"), location_tokens.c.revoked_at.is_(None))
)


class Agent(NamedTuple):
    location: int
    """The location's key."""
    name: str
    scope: Scope
    """It names the project, and permits nothing. Its actor's id is the token's."""


def authenticate(tx: Tx, token: str) -> Agent:
    if not token.startswith(PREFIX):
        raise NotSignedInError(f"An agent needs a {PREFIX} token, which `pitbird locations token` makes.")
    if not (row := tx.execute(_BY_HASH, {"hash": hashed(token)}).first()):
        raise NotSignedInError("This agent token is not known, or was revoked.")
    actor = Actor("token", row.token, f"agent at {row.id}")
    scope = replace(system_scope(tx, row.project_id), permissions=frozenset(), actor=actor, role=Role.VIEWER)
    return Agent(row.key, row.id, scope)


def heard_from(tx: Tx, agent: Agent, version: str) -> None:
    """Call it at most every 10 s for an agent. Silence is judged from it."""
    this_one = locations.c.key == agent.location
    tx.execute(locations.update().where(this_one).values(heard_at=tx.now, version=version))
    tx.execute(location_tokens.update().filter_by(id=agent.scope.actor.id).values(last_used_at=tx.now))
    if tx.scalar(select(locations.c.silent_at).where(this_one)):
        tx.signal(CHANGED)
