"""The event loop times the checks, and anybody can ask for these pages."""

import threading

import httpx
from jinja2 import Template

from pitbird.api.app import create_app
from pitbird.statuspages import documents
from pitbird.web.entry import Pages
from tests.statuspages.rig import installation  # noqa: F401

PATHS = ["/setup", "/sign-in", "/invitation", "/no-such-page", "/status/nobodys", "/status/nobodys/unsubscribe/ab"]


async def test_no_door_error_or_notice_is_rendered_on_the_event_loop(installation, monkeypatch):  # noqa: F811
    render, threads = Template.render, []

    def noting_its_thread(*arguments, **values):
        threads.append(threading.current_thread())
        return render(*arguments, **values)

    monkeypatch.setattr(Template, "render", noting_its_thread)
    documents.absent.cache_clear()
    transport = httpx.ASGITransport(create_app(installation, None, Pages()))
    async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as visitor:
        for path in PATHS:
            await visitor.get(path)
    assert len(threads) == len(PATHS) and threading.current_thread() not in threads
