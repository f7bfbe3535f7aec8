"""A real browser, signed in to a real server. Its tests are not async, since Playwright runs a loop of its own."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from pitbird.browser.find import find_browser
from pitbird.server.storage import open_database
from tests.accounts.rig import Office

expect.set_options(timeout=30_000)


def session_of(server, org, role="owner"):
    """The cookie of a new member."""
    with open_database(server.data) as database:
        return Office(database).hire(f"{role}.{org}", role, org)


def serious_violations(page):
    found = Axe().run(page).response["violations"]
    serious = (one for one in found if one["impact"] in ("serious", "critical"))
    return [(one["id"], node["html"][:200]) for one in serious for node in one["nodes"]]


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser())


@pytest.fixture
def visit(chromium):
    """Opens a page as a member of `org`, or as nobody. A script error or a breach of the policy fails the test."""
    contexts, faults = [], []

    def open_page(server, org=None, path="/", role="owner", **options):
        contexts.append(context := chromium.new_context(base_url=server.url, **options))
        if org:
            context.add_cookies(
                [{"name": "pitbird_session", "value": session_of(server, org, role), "url": server.url}]
            )
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.goto(path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
