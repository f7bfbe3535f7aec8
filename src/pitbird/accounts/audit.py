"""Who changed what. An entry is written in the transaction of its change."""

from collections.abc import Iterable
from typing import Any

from pitbird.accounts.scope import Scope
from pitbird.accounts.tables import audit_log
from pitbird.db.database import Tx


def record(tx: Tx, scope: Scope, action: str, target: str, **detail: Any) -> None:
    """`action` reads like `alert.acknowledged`. The detail never holds a secret."""
    record_many(tx, scope, [(action, target, detail)])


def record_many(tx: Tx, scope: Scope, entries: Iterable[tuple[str, str, dict[str, Any]]]) -> None:
    kind, actor_id, name = scope.actor
    by = scope.insert(audit_log).values(at=tx.now, actor_kind=kind, actor_id=actor_id, actor_name=name)
    tx.execute_many(by, [{"action": action, "target": target, "detail": detail} for action, target, detail in entries])
