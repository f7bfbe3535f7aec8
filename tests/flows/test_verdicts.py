import pytest

from tests.flows.rig import DASHBOARD, LOGIN_STEPS, SEES_DASHBOARD, click, form
from tests.support.site import free_port, tls_context


def test_an_outcome_that_the_login_page_shows_too_is_never_a_pass(flows, shop):
    shop.login = "<h1>Shop</h1>" + form()
    shop.site.serve("/home", "<h1>Shop</h1><p>Your account is under review.</p>")
    flow = shop.flow(outcomes=[{"text": "Shop"}])
    result = flows.run(flow)
    assert result.reason == "invalid" and "held before the sign-in" in result.message
    assert flows.run(flow, password="mistyped").reason == "credentials"


def test_a_dashboard_that_bounces_back_to_the_login_is_no_success(flows, shop):
    shop.site.serve("/home", DASHBOARD + "<script>setTimeout(() => location = '/login', 700)</script>")
    result = flows.run(shop.flow())
    assert result.reason == "outcome" and "the sign-in form is still there" in result.message


def test_a_login_may_end_by_signing_out(flows, shop):
    shop.site.serve("/home", "<a href=/login>Sign out</a>")
    flows.passes(shop.flow([*LOGIN_STEPS, click("Sign out", "link")], outcomes=[{"label": "Password"}]))


def test_an_address_in_the_query_is_not_the_address_of_the_page(flows, shop):
    flow = {"url": shop.site.url + "/login?next=/home", "outcomes": [{"url": "/home"}]}
    assert flows.run(flow).reason == "outcome"


def test_an_error_page_fails_the_flow_even_with_the_outcome_on_it(flows, shop):
    shop.site.serve("/home", DASHBOARD, 500)
    result = flows.run(shop.flow())
    assert result.reason == "status"
    assert result.message == 'after step 3 (click button "Sign In"): the page from 127.0.0.1 answered 500'


@pytest.mark.parametrize(
    ("status", "script", "named"),
    [
        (404, "", "the page's script 1, from 127.0.0.1, answered 404"),
        (200, "null.private_words", "a script of the page threw a TypeError"),
    ],
)
def test_a_single_page_app_whose_bundle_is_missing_or_throws_is_broken(flows, site, status, script, named):
    site.serve("/private-path.js", script, status)
    url = site.serve("/", "<div id=root></div><script src=/private-path.js></script>")
    result = flows.run({"url": url, "steps": LOGIN_STEPS, "outcomes": [SEES_DASHBOARD]})
    assert result.status == "down" and named in result.message
    assert "private" not in result.message


def test_trouble_on_the_way_has_the_reason_that_an_http_check_would_give(flows, site):
    site.redirect("/loop", "/loop")
    site.route("/hang", lambda request: request.hang())
    site.serve("/empty", "", 503)
    site.serve("/busy", "<script>while (true);</script>")
    expected = {
        f"http://127.0.0.1:{free_port()}": "connect",
        f"{site.url}/loop": "redirect",
        f"{site.url}/hang": "timeout",
        f"{site.url}/empty": "status",
        f"{site.url}/busy": "timeout",
    }
    failing = {f"f{number}": {"url": url, "outcomes": [SEES_DASHBOARD]} for number, url in enumerate(expected)}
    assert [result.reason for result in flows.run_together(failing, timeout="4s")] == list(expected.values())


def test_an_untrusted_certificate_fails_unless_the_flow_is_insecure(flows, make_site, ca):
    url = make_site(tls=tls_context(ca.issue_cert("127.0.0.1"))).serve("/", DASHBOARD)
    flow = {"url": url, "outcomes": [SEES_DASHBOARD]}
    assert flows.run(flow).reason == "certificate"
    flows.passes(flow | {"insecure": True})


def test_a_ca_that_this_machine_trusts_is_trusted_for_its_own_names_only(cold_flows, make_site, ca, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    right, wrong = (make_site(tls=tls_context(ca.issue_cert(name))) for name in ("127.0.0.1", "other.test"))
    cold_flows.passes({"url": right.serve("/", DASHBOARD), "outcomes": [SEES_DASHBOARD]})
    result = cold_flows.run({"url": wrong.serve("/", DASHBOARD), "outcomes": [SEES_DASHBOARD]})
    assert result.reason == "certificate" and "another name" in result.message


def test_an_address_alone_does_not_pass_a_page_that_a_broken_bundle_left_blank(flows, shop):
    flow = shop.flow(outcomes=[{"url": "/home"}])
    shop.site.serve("/home", "<div id=root></div><script src=/gone.js></script>")
    result = flows.run(flow)
    assert result.status == "down" and "the page is blank; the page's script 1" in result.message
    shop.site.serve("/home", "<p>Hello</p><script src=/gone.js></script>")
    flows.passes(flow)


@pytest.mark.parametrize(
    ("shown", "status", "outcome", "reason"),
    [
        ("<h1>Dashboard</h1>", 200, SEES_DASHBOARD, "ok"),
        ("<p>Signed in!</p>", 200, {"text": "Signed in"}, "ok"),
        ("<p>You were not signed in</p>", 200, {"text": "Signed in"}, "outcome"),
        ("<h1>Dashboard</h1>", 403, SEES_DASHBOARD, "outcome"),
        ("<h1>Dashboard</h1><p>Wrong password</p>", 200, SEES_DASHBOARD, "credentials"),
    ],
)
def test_a_login_whose_form_stays_passes_only_on_clear_proof(flows, shop, shown, status, outcome, reason):
    shop.site.serve("/session", shown, status)
    shop.login += """<div id=said></div><script>onsubmit = async (event) => { event.preventDefault();
        said.innerHTML = await (await fetch('/session', {method: 'POST'})).text() }</script>"""
    assert flows.run(shop.flow(outcomes=[outcome])).reason == reason
