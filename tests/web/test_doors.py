from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.accounts.rig import PASSWORD, invite_owner, setup_secrets
from tests.support.server import Api
from tests.web.rig import serious_violations, session_of


def sign_in(page, email, password=PASSWORD):
    page.get_by_label("Email").fill(email)
    page.get_by_label("Password").fill(password)
    page.get_by_label("Password").press("Enter")


def test_the_first_owner_sets_up_signs_in_again_and_joins_a_second_organisation(make_server, visit, site):
    server = make_server("--oidc-issuer", site.url, "--oidc-client-id", "pitbird")
    page = visit(server, path="/alerts")
    expect(page.get_by_text("Open the set-up link")).to_be_visible()
    page.goto("/setup")
    expect(page.get_by_text("Open the set-up link")).to_be_visible()
    page.goto(link := f"/setup#{setup_secrets(server)[-1]}")
    expect(page.get_by_label("Email")).to_be_focused()
    assert page.url == f"{server.url}/setup"
    page.reload()
    assert serious_violations(page) == []
    sign_in(page, "first@example.test")
    page.wait_for_url(f"{server.url}/")
    assert page.request.get("/api/whoami").json()["role"] == "owner"
    page.goto(link)
    expect(page.get_by_role("heading", name="Already set up")).to_be_visible()

    page.context.clear_cookies()
    page.goto(link := f"/invitation#{invite_owner(server, 'first@example.test')}")
    page.get_by_role("link", name="Sign in").click()
    page.get_by_role("link", name="single sign-on").click()
    expect(page.get_by_role("alert").first).to_contain_text("The sign-in provider cannot be used")
    sign_in(page, "first@example.test", "not the password")
    expect(page.get_by_text("The email or the password is wrong.")).to_be_visible()
    expect(page.get_by_label("Email")).to_have_value("first@example.test")
    sign_in(page, "first@example.test")
    page.get_by_role("button", name="Join", exact=True).click()
    page.wait_for_url(f"{server.url}/")
    assert page.request.get("/api/whoami").json()["organisation"]["name"] != "default"
    page.goto(link)
    expect(page.get_by_text("This invitation was used")).to_be_visible()


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/alerts?state=open", "/alerts?state=open")]
    + [(away, "/") for away in ("//a.test", "/\\a.test", "/\t/a.test", "https://a.test", "javascript:alert(1)")],
)
def test_sign_in_leads_on_to_our_own_paths_only(server, wanted, reached):
    cookie = session_of(server, uuid4().hex)
    with Api(server.url) as browser:
        assert f'data-then="{reached}"' in browser.get("/sign-in", params={"next": wanted}).text
        browser.cookies["pitbird_session"] = cookie
        assert browser.get("/sign-in", params={"next": wanted}).headers["location"] == reached


def test_a_page_on_another_port_changes_nothing_though_the_browser_sends_the_cookie(server, api, visit, site):
    page = visit(server, api.org, "/alerts")
    upload = f"{server.url}/api/variables/PLANTED/file"
    page.goto(
        site.serve(
            "/",
            f'<form method="post" action="{server.url}/api/sign-out"><button>Go</button></form>',
        )
    )
    page.evaluate(
        """([tags, upload]) => {
            const file = new FormData(), asUser = {credentials: "include"}, body = '{"id": "planted"}';
            file.append("file", new Blob(["text"]), "a.txt");
            return Promise.allSettled([
                fetch(tags, {...asUser, method: "POST", mode: "no-cors", body: new Blob([body])}),
                fetch(tags, {...asUser, method: "POST", body, headers: {"Content-Type": "application/json"}}),
                fetch(upload, {...asUser, method: "PUT", body: file}),
                fetch(new URL("sign-out", tags), {...asUser, method: "POST", mode: "no-cors"}),
            ]);
        }""",
        [f"{server.url}/api/tags", upload],
    )
    with page.expect_response("**/api/sign-out") as answered:
        page.get_by_role("button").click()
    sent = answered.value.request.all_headers()
    assert sent["sec-fetch-site"] == "same-site" and "pitbird_session" in sent["cookie"]
    assert answered.value.status == 403
    assert page.request.get("/api/whoami").ok
    assert api.items("/api/tags") == api.items("/api/variables") == []
