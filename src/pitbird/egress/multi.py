"""Drives one long-lived libcurl multi handle from the event loop.

While any of libcurl's sockets is ready, one poll() serves them all. Only those that have to wait go into a selector,
which the loop watches: telling the kernel about every socket would cost a fifth of a check.
"""

import asyncio
import math
from select import POLLIN, POLLOUT, poll
from selectors import EVENT_READ, EVENT_WRITE, DefaultSelector

import pycurl

Outcome = tuple[int, str]
"""libcurl's error number, 0 for success, and its text."""

_SUCCESS: Outcome = (pycurl.E_OK, "")
_POLL_EVENTS = {pycurl.POLL_IN: POLLIN, pycurl.POLL_OUT: POLLOUT, pycurl.POLL_INOUT: POLLIN | POLLOUT}
_SELECTOR_EVENTS = {
    pycurl.POLL_IN: EVENT_READ,
    pycurl.POLL_OUT: EVENT_WRITE,
    pycurl.POLL_INOUT: EVENT_READ | EVENT_WRITE,
}


class Multi:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._selector = DefaultSelector()
        self._poll = poll()
        self._in_selector: set[int] = set()
        self._not_in_selector: dict[int, int] = {}
        self._running: dict[pycurl.Curl, asyncio.Future[Outcome]] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = math.inf
        self._next_drive: asyncio.Handle | None = None
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, self._watch)
        self._multi.setopt(pycurl.M_PIPELINING, pycurl.PIPE_NOTHING)
        self._loop.add_reader(self._selector.fileno(), self._drive_soon)

    @property
    def is_idle(self) -> bool:
        return not self._running

    def start(self, handle: pycurl.Curl) -> asyncio.Future[Outcome]:
        """The caller calls `stop` afterwards, however the transfer ends."""
        self._multi.add_handle(handle)
        outcome = self._running[handle] = self._loop.create_future()
        self._drive_soon()
        return outcome

    def stop(self, handle: pycurl.Curl) -> None:
        if self._running.pop(handle, None):
            self._multi.remove_handle(handle)

    def close(self) -> None:
        for handle, outcome in list(self._running.items()):
            outcome.cancel()
            self.stop(handle)
        for planned in (self._timer, self._next_drive):
            if planned:
                planned.cancel()
        self._loop.remove_reader(self._selector.fileno())
        self._multi.close()
        self._selector.close()

    def _watch(self, what: int, socket: int, _multi: object, _data: object) -> None:
        if socket in self._in_selector:
            self._in_selector.remove(socket)
            self._selector.unregister(socket)
        elif self._not_in_selector.pop(socket, None) is None and what not in _POLL_EVENTS:
            return
        if what in _POLL_EVENTS:
            self._poll.register(socket, _POLL_EVENTS[what])
            self._not_in_selector[socket] = what
        else:
            self._poll.unregister(socket)

    def _drive_soon(self) -> None:
        if not self._next_drive:
            self._next_drive = self._loop.call_soon(self._drive)

    def _drive(self) -> None:
        """Also with no transfer running: a TLS connection stays until the server has answered our goodbye."""
        self._next_drive = None
        act = self._multi.socket_action
        act(pycurl.SOCKET_TIMEOUT, 0)
        ready = self._poll.poll(0)
        for socket, _ in ready:
            act(socket, 0)
        _, succeeded, failed = self._multi.info_read()
        for handle in succeeded:
            self._finish(handle, _SUCCESS)
        for handle, number, text in failed:
            self._finish(handle, (number, text))
        if ready:
            self._drive_soon()
        else:
            self._wait()

    def _wait(self) -> None:
        for socket, what in self._not_in_selector.items():
            self._selector.register(socket, _SELECTOR_EVENTS[what])
            self._in_selector.add(socket)
        self._not_in_selector.clear()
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
        self._drive_soon()
