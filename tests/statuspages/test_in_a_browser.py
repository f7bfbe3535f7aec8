import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from pitbird.browser.find import find_browser
from tests.statuspages.rig import DOMAIN
from tests.statuspages.scenes import make_healthy, make_troubled
from tests.support.server import LOOPBACK, eventually

expect.set_options(timeout=30_000)


@pytest.fixture
def browser():
    with sync_playwright() as playwright:
        rules = f"--host-resolver-rules=MAP {DOMAIN} 127.0.0.1"
        yield playwright.chromium.launch(executable_path=find_browser(), args=[rules])


def test_every_state_of_the_page_is_accessible_fits_a_phone_and_keeps_to_its_policy(browser, make_page, silent_mail):
    page, complaints = make_page(), []
    tab = browser.new_page()
    tab.on("console", lambda message: complaints.append(message.text))

    def look(url, *views):
        for width, scheme in views:
            tab.set_viewport_size({"width": width, "height": 700})
            tab.emulate_media(color_scheme=scheme)
            tab.goto(url)
            tab.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
            assert [violation["id"] for violation in Axe().run(tab).response["violations"]] == []
            assert tab.evaluate("document.documentElement.scrollWidth") == width

    look(page.url, (320, "light"))
    make_healthy(page, silent_mail)
    look(page.url, (1000, "light"), (320, "dark"))
    make_troubled(page)
    page.report(title="W" * 200, message="W" * 4000)
    look(page.url, (1000, "dark"), (320, "light"))
    look(f"{page.url}/confirm/ab", (320, "dark"))
    assert complaints == []


def test_times_are_the_visitors_with_a_script_and_the_pages_without(browser, make_page):
    page = make_page(timezone="Asia/Tokyo")
    for has_script, zone in ((True, "GMT-3"), (False, "JST")):
        tab = browser.new_page(java_script_enabled=has_script, timezone_id="America/Sao_Paulo", locale="en-US")
        tab.goto(page.url)
        expect(tab.locator("time")).to_contain_text(zone)


def test_an_open_tab_follows_the_page_and_says_when_it_cannot(browser, make_page):
    page, tab = make_page(), browser.new_page()
    tab.clock.install()
    tab.goto(page.url)
    page.report()
    tab.clock.fast_forward(31_000)
    expect(tab.get_by_role("heading", name="Checkout fails")).to_be_visible()
    expect(tab.get_by_text("could not be refreshed")).to_be_hidden()
    page.change(public=False)
    tab.clock.fast_forward(31_000)
    expect(tab.get_by_text("could not be refreshed")).to_be_visible()


def test_a_customer_reads_and_subscribes_on_a_custom_domain(browser, make_server, make_page, nameserver, inbox):
    server = make_server(*LOOPBACK, "--domain-resolver", nameserver.address)
    page, tab, answers = make_page(server, server.client()), browser.new_page(), set()
    make_healthy(page, inbox.channel)
    page.claim(nameserver)
    assert page.verify().is_success
    origin = f"http://{DOMAIN}:{server.port}"
    tab.on("response", lambda response: answers.add((response.url.startswith(origin), response.status < 400)))
    tab.goto(origin)
    expect(tab.get_by_role("heading", name="All systems operational")).to_be_visible()
    assert tab.evaluate("document.images[0].naturalWidth") == 64
    tab.get_by_label("Email address").fill("ana@example.test")
    tab.get_by_role("button", name="Subscribe").click()
    expect(tab.get_by_role("heading", name="Check your inbox")).to_be_visible()
    tab.goto(
        origin + re.search(rf"https://{DOMAIN}(/confirm/\w+)", eventually(lambda: inbox.mails)[0].get_content())[1]
    )
    tab.get_by_role("button", name="Confirm").click()
    tab.get_by_role("link", name="Back to the status page").click()
    expect(tab).to_have_url(f"{origin}/")
    assert (answers, page.api.ok("GET", page.path)["subscribers"]) == ({(True, True)}, 1)
    assert tab.goto(f"{origin}/sign-in").status == 404
