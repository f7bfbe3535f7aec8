"""Keeps the hash of each heartbeat's push token in step with its definition and with the variable that holds it.

Users choose these tokens, so two tenants may have the same. Neither is told, and neither is refused for it.
"""

from collections.abc import Collection, Sequence

from sqlalchemy import select, union

from pitbird.accounts.credentials import hashed
from pitbird.accounts.scope import Scope
from pitbird.accounts.tables import organisations, projects
from pitbird.checks.served import SHORTEST_STRONG_TOKEN, Push
from pitbird.checks.types import Check
from pitbird.db.database import Tx, in_batches
from pitbird.errors import InputError
from pitbird.projects.kinds import Resource, Saved
from pitbird.projects.secrets import holding_of
from pitbird.projects.stock import Stock, stored_supplies
from pitbird.projects.tables import links, push_tokens, resources


def address_of(push: Push) -> tuple[str, str]:
    """The token's hash, and the key that goes with it. Gatus ignores a key's case."""
    return (hashed(f"gatus {push.token}"), push.gatus.key.lower()) if push.gatus else (hashed(f"kuma {push.token}"), "")


def follow(tx: Tx, scope: Scope, monitors: Sequence[Saved]) -> None:
    """After monitors or variables were written, in the same revision. `monitors` were saved. Raises InputError."""
    revision = select(projects.c.revision).filter_by(id=scope.project).scalar_subquery()
    written = scope.select(resources, resources.c.key).where(resources.c.revision == revision)
    variables = written.with_only_columns(resources.c.id).where(resources.c.kind == "variable")
    users = scope.select(links, links.c.source).where(links.c.kind == "variable", links.c.id.in_(variables))
    touched = select(push_tokens).where(push_tokens.c.monitor.in_(union(written, users)))
    known = {row.monitor: row for row in tx.all(touched)}
    keys = known.keys() | {one.resource.key for one in monitors if one.model.heartbeat and one.model.heartbeat.push}
    if not keys:
        return
    wanted = _addresses(tx, scope, keys)
    kept = {key for key, row in known.items() if wanted.get(key) == (row.token_hash, row.name)}
    for batch in in_batches(list(known.keys() - kept)):
        tx.execute(scope.delete(push_tokens).where(push_tokens.c.monitor.in_(batch)))
    new = [{"monitor": key, "token_hash": at[0], "name": at[1]} for key, at in wanted.items() if key not in kept]
    tx.execute_many(scope.insert(push_tokens).values(since=tx.now), new)


def _addresses(tx: Tx, scope: Scope, keys: Collection[int]) -> dict[int, tuple[str, str]]:
    stock, addresses = Stock(stored_supplies(tx, scope)), {}
    taken = scope.select(push_tokens, push_tokens, resources.c.id).join(resources)
    holders = {(row.token_hash, row.name): row.id for row in tx.all(taken) if row.monitor not in keys}
    first = tx.scalar(select(organisations.c.id).order_by(organisations.c.created_at, organisations.c.id).limit(1))
    active = scope.select(resources).where(resources.c.archived_at.is_(None)).order_by(resources.c.key)
    for batch in in_batches(sorted(keys)):
        for monitor in map(Resource._make, tx.all(active.where(resources.c.key.in_(batch)))):
            if not (push := _filled_push(tx, stock, monitor)):
                continue
            # A tenant could otherwise take every likely word, and listen for other tenants' jobs.
            if push.is_weak and scope.organisation != first:
                raise InputError(
                    f"{monitor.id}: its push token has fewer than {SHORTEST_STRONG_TOKEN} characters, which only the "
                    "server's first organisation may use. Give the job a longer one, or its ping URL.",
                    code="weak_token",
                )
            addresses[monitor.key] = address_of(push)
            if (other := holders.setdefault(addresses[monitor.key], monitor.id)) != monitor.id:
                raise InputError(f"{monitor.id}: {other} has the same push URL and token.", code="invalid")
    return addresses


def _filled_push(tx: Tx, stock: Stock, monitor: Resource) -> Push | None:
    if not (written := monitor.definition.get("heartbeat")):
        return None
    check = Check.model_validate({"heartbeat": written})
    assert check.heartbeat
    push = check.heartbeat.push
    return push and stock.use(holding_of(tx.vault, monitor), check).references.fill(push)
