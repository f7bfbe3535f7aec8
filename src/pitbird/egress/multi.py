"""Drives one long-lived libcurl multi handle from the event loop.

libcurl's sockets go into a selector of our own, and the loop watches only that: one wake-up serves many transfers.
"""

import asyncio
import math
import selectors

import pycurl

Outcome = tuple[int, str]
"""libcurl's error number, 0 for success, and its text."""

_SUCCESS: Outcome = (pycurl.E_OK, "")
_EVENTS = {
    pycurl.POLL_IN: selectors.EVENT_READ,
    pycurl.POLL_OUT: selectors.EVENT_WRITE,
    pycurl.POLL_INOUT: selectors.EVENT_READ | selectors.EVENT_WRITE,
}


class Multi:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._selector = selectors.DefaultSelector()
        self._watched: set[int] = set()
        self._running: dict[pycurl.Curl, asyncio.Future[Outcome]] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = math.inf
        self._about_to_drive = False
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, self._watch)
        self._multi.setopt(pycurl.M_PIPELINING, pycurl.PIPE_NOTHING)
        self._loop.add_reader(self._selector.fileno(), self._drive)

    def start(self, handle: pycurl.Curl) -> asyncio.Future[Outcome]:
        """The caller calls `stop` afterwards, however the transfer ends."""
        self._multi.add_handle(handle)
        outcome = self._running[handle] = self._loop.create_future()
        if not self._about_to_drive:
            self._about_to_drive = True
            self._loop.call_soon(self._drive)
        return outcome

    def stop(self, handle: pycurl.Curl) -> None:
        if self._running.pop(handle, None):
            self._multi.remove_handle(handle)

    def close(self) -> None:
        for handle, outcome in list(self._running.items()):
            outcome.cancel()
            self.stop(handle)
        if self._timer:
            self._timer.cancel()
        self._loop.remove_reader(self._selector.fileno())
        self._multi.close()
        self._selector.close()

    def _watch(self, what: int, socket: int, _multi: object, _data: object) -> None:
        if socket in self._watched:
            self._watched.remove(socket)
            self._selector.unregister(socket)
        if what in _EVENTS:
            self._watched.add(socket)
            self._selector.register(socket, _EVENTS[what])

    def _drive(self) -> None:
        self._about_to_drive = False
        if not self._running:
            return
        act = self._multi.socket_action
        act(pycurl.SOCKET_TIMEOUT, 0)
        for key, _ in self._selector.select(0):
            act(key.fd, 0)
        _, succeeded, failed = self._multi.info_read()
        for handle in succeeded:
            self._finish(handle, _SUCCESS)
        for handle, number, text in failed:
            self._finish(handle, (number, text))
        self._set_timer()

    def _finish(self, handle: pycurl.Curl, outcome: Outcome) -> None:
        waiting = self._running[handle]
        if not waiting.cancelled():
            waiting.set_result(outcome)

    def _set_timer(self) -> None:
        """A timer that is due too early is left alone: setting one costs more than a needless wake-up."""
        wait = self._multi.timeout() / 1000
        if wait >= 0 and self._loop.time() + wait < self._timer_due:
            if self._timer:
                self._timer.cancel()
            self._timer_due = self._loop.time() + wait
            self._timer = self._loop.call_later(wait, self._on_timer)

    def _on_timer(self) -> None:
        self._timer, self._timer_due = None, math.inf
        self._drive()
