"""The one way to a model. Whoever calls it has required the permission for its own use."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import astuple
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from pitbird.accounts.scope import Scope
from pitbird.assistance import usage
from pitbird.db.database import Tx
from pitbird.errors import ConflictError, TooManyError
from pitbird.installation.parts import Installation
from pitbird.installation.settings import Settings
from pitbird.llm.access import ModelAccess
from pitbird.llm.tasks import Output, Task
from pitbird.masking import Masker
from pitbird.projects.kinds import Resource
from pitbird.projects.secrets import holding_of
from pitbird.projects.tables import resources

if TYPE_CHECKING:
    from pitbird.llm.conversation import Conversation

MOST_AT_ONCE = 4
"""In one server process, since each task has a child process."""

_WAITS_FOR_A_TURN_S = 30
_turns: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()


def is_on(settings: Settings) -> bool:
    return settings.models is not None


def access_of(settings: Settings) -> ModelAccess:
    if not settings.models:
        message = "This server has no language model. Its operator can give `pitbird serve` a --model-provider."
        raise ConflictError(message, code="models_off")
    return settings.models


async def ask(installation: Installation, scope: Scope, task: Task[Output], *, model: str | None = None) -> Output:
    """Raises ModelError, TooManyError at a limit, ConflictError without a model, InputError for one not allowed."""
    async with _conversation(installation, scope, task, model, streams=False) as conversation:
        async for _ in conversation.run():
            pass
    return conversation.answer


async def stream(
    installation: Installation, scope: Scope, task: Task[str], *, model: str | None = None
) -> AsyncGenerator[str]:
    """Raises as `ask` does, also after some text. Closing it, or cancelling its reader, hangs up on the provider."""
    async with (
        _conversation(installation, scope, task, model, streams=True) as conversation,
        aclosing(conversation.run()) as pieces,
    ):
        async for piece in pieces:
            yield piece


def masker_of(tx: Tx, scope: Scope, access: ModelAccess) -> Masker:
    """Knows every secret of the project, those of archived resources too."""
    masker = Masker()
    for credential in access.credentials():
        masker.add(credential)
    for row in tx.all(scope.select(resources).where(resources.c.sealed.is_not(None))):
        for secret in holding_of(tx.vault, Resource(*row)).secrets.values():
            masker.add(secret.value)
    return masker


@asynccontextmanager
async def _conversation(
    installation: Installation, scope: Scope, task: Task[Output], model: str | None, *, streams: bool
) -> AsyncIterator["Conversation[Output]"]:
    db, access = installation.db, access_of(installation.settings)
    model = access.choose(model)
    async with turn():
        masker = await db.read(masker_of, scope, access)
        conversation = await asyncio.to_thread(_prepared, access, model, task, masker, streams)
        estimate = astuple(conversation.estimate())
        held = await db.write(usage.reserve, scope, access.daily_tokens, task.purpose, model, estimate)
        has_failed = True
        try:
            yield conversation
            has_failed = False
        finally:
            await asyncio.shield(db.write(usage.settle, scope, held, astuple(conversation.spent), has_failed))


def _prepared(
    access: ModelAccess, model: str, task: Task[Output], masker: Masker, streams: bool
) -> "Conversation[Output]":
    from pitbird.llm.conversation import Conversation

    return Conversation(access, model, task, masker, streams=streams)


@asynccontextmanager
async def turn() -> AsyncIterator[None]:
    """For work that starts a child process."""
    turns = _turns.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(MOST_AT_ONCE))
    try:
        await asyncio.wait_for(turns.acquire(), _WAITS_FOR_A_TURN_S)
    except TimeoutError:
        message = "The model is busy with other requests. Try again in a minute."
        raise TooManyError(message, retry_after=60, code="model_crowded") from None
    try:
        yield
    finally:
        turns.release()
