"""Name lookups through the system's resolver, so that hosts files and VPNs count as they do for a browser."""

import asyncio
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

from pitbird.reasons import Failure, Reason
from pitbird.units import format_duration

Lookup = Callable[[str], list[str]]
"""Blocks until it has a name's addresses, or raises `socket.gaierror`."""

# The system does not tell us the TTL, so an answer is kept no longer than the shortest one in use.
_KEEP_S = 1.0
_IDLE_THREAD_ENDS_AFTER_S = 10


def system_lookup(host: str) -> list[str]:
    # RFC 6761 fixes what these two endings mean, and browsers follow it.
    ending = host.rstrip(".").rpartition(".")[2]
    if ending == "localhost":
        return ["127.0.0.1", "::1"]
    if ending == "invalid":
        raise socket.gaierror(socket.EAI_NONAME, "reserved name")
    found = socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


class _Threads:
    """Reuses an idle thread, or starts one: in a bounded pool, hanging lookups would hold up the rest."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._idle = threading.Semaphore(0)

    def run(self, job: Callable[[], None]) -> None:
        if not self._idle.acquire(blocking=False):
            threading.Thread(target=self._work, daemon=True).start()
        self._jobs.put(job)

    def _work(self) -> None:
        while True:
            try:
                job = self._jobs.get(timeout=_IDLE_THREAD_ENDS_AFTER_S)
            except Empty:
                if self._idle.acquire(blocking=False):  # Otherwise a job is on its way.
                    return
            else:
                job()
                self._idle.release()


_threads = _Threads()


class Resolver:
    """Each name in flight has a thread of its own."""

    def __init__(self, lookup: Lookup = system_lookup) -> None:
        self._lookup = lookup
        self._answers: dict[str, asyncio.Future[list[str] | OSError]] = {}

    async def resolve(self, host: str, timeout: float) -> list[str]:
        pending = self._answers.get(host) or self._start(host)
        if not pending.done():
            await asyncio.wait([pending], timeout=timeout)
        if not pending.done():
            waited = format_duration(round(timeout, 1))
            raise Failure(Reason.RESOLVER, f"this machine's resolver did not answer for {host} within {waited}")
        answer = pending.result()
        if not isinstance(answer, OSError):
            return answer
        if answer.errno in (socket.EAI_NONAME, socket.EAI_NODATA):
            raise Failure(Reason.DNS, f"the name {host} has no address in DNS")
        raise Failure(Reason.RESOLVER, f"this machine's resolver failed for {host}: {answer.strerror}")

    def _start(self, host: str) -> asyncio.Future[list[str] | OSError]:
        loop = asyncio.get_running_loop()
        pending: asyncio.Future[list[str] | OSError] = loop.create_future()

        def finish(answer: list[str] | OSError) -> None:
            pending.set_result(answer)
            loop.call_later(_KEEP_S, self._answers.pop, host)

        def look_up() -> None:
            answer: list[str] | OSError
            try:
                answer = self._lookup(host)
            except OSError as error:
                answer = error
            with suppress(RuntimeError):  # The loop has closed meanwhile.
                loop.call_soon_threadsafe(finish, answer)

        try:
            _threads.run(look_up)
        except RuntimeError:
            raise Failure(Reason.RESOLVER, f"this machine has no thread left to look up {host}") from None
        self._answers[host] = pending
        return pending
