"""Serves an app on two loopback hosts."""

from contextlib import contextmanager
from types import SimpleNamespace

from tests.support.site import Site


class EveryPath:
    def __init__(self, answer):
        self._answer = answer

    def get(self, _):
        return self._answer


@contextmanager
def served(app):
    """Yields the state that requests see. Set its `change`."""
    own, other = Site("127.0.0.1"), Site("127.0.0.2")
    state = SimpleNamespace(change=None, origin=own.url, other_origin=other.url)

    def answer(handler):
        path, _, query = handler.path.partition("?")
        asked = {"method": handler.command, "path": path, "query": query, "headers": handler.headers}
        is_other = handler.server.site is other
        reply = app.respond(SimpleNamespace(**vars(state), **asked, body=handler.body.decode(), is_other=is_other))
        status, headers, body = (200, {}, reply) if isinstance(reply, str) else reply
        handler.reply(body, status, {name.title(): value for name, value in headers.items()})

    own.routes = other.routes = EveryPath(answer)
    try:
        yield state
    finally:
        own.close()
        other.close()
