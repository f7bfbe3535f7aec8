"""Notes when each token was last used, without a request ever waiting for a write."""

import asyncio
import time
from contextlib import suppress

from sqlalchemy import bindparam

from pitbird.accounts.tables import tokens
from pitbird.db.database import Database, Tx
from pitbird.errors import UnavailableError

_NOTED_EVERY_S, _GATHERED_FOR_S = 300, 2


class TokenUses:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._noted: dict[str, float] = {}
        self._unwritten: dict[str, float] = {}
        self._writer: asyncio.Task[None] | None = None

    def note(self, token_id: str) -> None:
        now = time.time()
        if now - self._noted.get(token_id, 0) < _NOTED_EVERY_S:
            return
        self._noted[token_id] = self._unwritten[token_id] = now
        if not self._writer or self._writer.done():
            self._writer = asyncio.create_task(self._write())

    async def _write(self) -> None:
        while self._unwritten:
            await asyncio.sleep(_GATHERED_FOR_S)
            batch = dict(self._unwritten)
            with suppress(UnavailableError):
                await self._db.write(_store, batch)
                self._unwritten = {token: at for token, at in self._unwritten.items() if batch.get(token) != at}
        self._noted = {token: at for token, at in self._noted.items() if time.time() - at < _NOTED_EVERY_S}


def _store(tx: Tx, uses: dict[str, float]) -> None:
    update = tokens.update().where(tokens.c.id == bindparam("token")).values(last_used_at=bindparam("at"))
    tx.execute_many(update, [{"token": token, "at": at} for token, at in uses.items()])
