"""Starts an agent's parts, and winds them up on a signal."""

import asyncio
import secrets
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import replace

from pitbird.agent.checker import Checker
from pitbird.agent.clock import ServerClock
from pitbird.agent.contact import Contact
from pitbird.agent.link import Link
from pitbird.agent.outbox import Outbox
from pitbird.agent.rota import Rota
from pitbird.agent.secrets import SecretsFile
from pitbird.agent.settings import Settings
from pitbird.checks.context import Scripts, open_context
from pitbird.checks.memory import FolderMemory
from pitbird.egress.http import HttpClient
from pitbird.egress.network import Network
from pitbird.egress.policy import AddressPolicy
from pitbird.errors import PitbirdError
from pitbird.garbage import collect_for_serving
from pitbird.monitors.admission import room_for_checks
from pitbird.references import References
from pitbird.runs.reachability import reachability_of
from pitbird.sandbox.private import keep_private
from pitbird.signals import ending_signals

_LOOK_AT_SECRETS_EVERY_S, _LAST_WORDS_WITHIN_S = 1.0, 5.0


async def serve(settings: Settings) -> None:
    """Until a signal comes. Raises NotSignedInError once the token is revoked."""
    file, clock = SecretsFile(settings.secrets), ServerClock()
    keep_private(settings.data, settings.secrets.resolve().parent if settings.secrets else settings.data)
    network = Network(AddressPolicy(settings.allow_private))
    scripts = Scripts.SANDBOXED if settings.allow_scripts else Scripts.REFUSED
    # The server is the operator's own choice: no address policy applies to it, and the environment's proxy does.
    with HttpClient(Network()) as to_server, reachability_of(settings.reference_targets) as reachability:
        async with open_context(References(folder=None), network=network, scripts=scripts) as context:
            checker = Checker(replace(context, memory=FolderMemory(settings.data)), file)
            link = Link(settings, to_server)
            outbox = Outbox(link, secrets.token_hex(12), clock)
            rota = Rota(checker, outbox, clock, reachability, room_for_checks(), context.browsers.size)
            contact = Contact(link, rota, outbox, clock)
            loops = [contact.keep_polling(), contact.keep_syncing(), rota.keep_ticking(), outbox.keep_sending()]
            collect_for_serving()
            try:
                await _until_one_ends([*loops, _keep_reloading(checker), _a_signal()])
            finally:
                await rota.stop()
            with suppress(TimeoutError, PitbirdError):
                async with asyncio.timeout(_LAST_WORDS_WITHIN_S):
                    while outbox:
                        await outbox.send()
                    await contact.leave()


async def _until_one_ends(loops: list[Coroutine[None, None, None]]) -> None:
    tasks = [asyncio.create_task(loop) for loop in loops]
    ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
    for task in ended:
        task.result()


async def _keep_reloading(checker: Checker) -> None:
    while True:
        await asyncio.sleep(_LOOK_AT_SECRETS_EVERY_S)
        checker.look_at_secrets()


async def _a_signal() -> None:
    came = asyncio.Event()
    for number in ending_signals():
        asyncio.get_running_loop().add_signal_handler(number, came.set)
    await came.wait()
