"""What surrounds a page in full mode: headers, CAs, proxies, signals, and a browser that dies."""

import json
import os
import signal
import subprocess
import threading
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import trustme

from pitbird.browser.find import find_browser
from pitbird.canary.target import read_target
from tests.support.command import PITBIRD
from tests.support.site import tls_context

PAGE = "<h1>Shop</h1>"


async def test_an_expected_status_is_no_console_error(visit_all, site):
    answers = [("/page", PAGE, 404), ("/empty", "", 404), ("/none", "", 204)]
    judgements = await visit_all(read_target(site.serve(*answer), expect_status=answer[2]) for answer in answers)
    assert [(judgement.verdict, judgement.errors) for judgement in judgements] == [("HEALTHY", ())] * 3


def test_secrets_reach_only_the_targets_origin_across_redirects_and_assets_and_no_output(pitbird, site, make_site):
    other = make_site()
    site.redirect("/", "/page")
    site.redirect("/away", other.redirect("/hop", site.serve("/back")))
    script = "fetch('/api'); console.error('sent key-of-ours', 'token-of-ours', 'pass-of-ours <b>')"
    assets = f"<iframe src=/away></iframe><iframe src={other.serve('/frame')}></iframe><script>{script}</script>"
    site.serve("/page", PAGE + assets, headers={"Set-Cookie": "theirs=1"})
    site.serve("/api")
    headers = ("--header", "X-Key: key-of-ours", "--header", "Cookie: session=token-of-ours")
    finished = pitbird("canary", site.url.replace("//", "//me:pass-of-ours@"), *headers, "--browser", "--quick")
    sent = {seen.path: [seen.headers[name] for name in ("X-Key", "Authorization", "Cookie")] for seen in site.seen}
    basic = f"Basic {b64encode(b'me:pass-of-ours').decode()}"
    assert sent["/"] == sent["/page"] == ["key-of-ours", basic, "session=token-of-ours"]
    assert sent["/api"] == sent["/away"] == sent["/back"] == ["key-of-ours", basic, "session=token-of-ours; theirs=1"]
    assert {seen.path for seen in other.seen} == {"/hop", "/frame"}
    assert not [seen for seen in other.seen if "of-ours" in str(seen.headers) or seen.headers["Authorization"]]
    written = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file()).decode(errors="replace")
    assert "of-ours" not in finished.out + finished.err + written
    (picture,) = Path().rglob("check-1.png")
    report = picture.with_name("report.html").read_text()
    assert "sent *** *** *** &lt;b&gt;" in report
    assert b64encode(picture.read_bytes()).decode() in report
    assert (finished.code, "  Screenshots: 1 in" in finished.out) == (0, True)


def test_a_secret_that_the_page_shows_is_covered_in_the_screenshot(browse, site):
    def picture_of(text):
        site.serve("/", f"<p>{text}</p><input value={text}>")
        check()
        return check.seen.picture

    with browse(site.url, headers=["A: first-secret", "B: other-secret"]) as check:
        assert picture_of("first-secret") == picture_of("other-secret") != picture_of("public")


def test_a_long_secret_that_the_browser_shortens_in_a_logged_object_is_still_masked(browse, site):
    token = "-".join(f"ours{number}" for number in range(40))
    site.serve("/", f"{PAGE}<script>console.error('refused', {{token: '{token}', status: 401}})</script>")
    with browse(site.url, headers=[f"Authorization: Bearer {token}"]) as check:
        assert [error.text for error in check().errors] == ["refused {token: ***… status: 401}"]


def test_the_browser_trusts_the_cas_that_this_machine_trusts_and_no_others(pitbird, make_site, ca):
    now = datetime.now(UTC)
    ending = ca.issue_cert("127.0.0.1", not_before=now - timedelta(days=88), not_after=now + timedelta(days=2))
    ours, stranger = (
        make_site(tls=tls_context(ending)),
        make_site(tls=tls_context(trustme.CA().issue_cert("127.0.0.1"))),
    )
    ours.serve("/", f"{PAGE}<img src={stranger.url}/logo.png>")
    trusted, untrusted = (
        pitbird("canary", url, "--browser", "--quick", "--json", env={"SSL_CERT_FILE": "ca.pem"}).json
        for url in (ours.url, stranger.url)
    )
    assert (trusted["verdict"], trusted["samples"][0]["screenshot"]) == ("DEGRADED", "check-1.png")
    assert "expires in 2.0 days" in trusted["reasons"][0]
    assert "ERR_CERT_AUTHORITY_INVALID" in trusted["alerts"][0]["message"]
    assert (untrusted["verdict"], "SSL_CERT_FILE" in untrusted["reasons"][0], stranger.seen) == ("BROKEN", True, [])


@pytest.mark.parametrize("headers", [(), ("X-Bypass: let-me-in",)])
def test_the_environments_proxy_is_used_and_its_password_goes_to_no_site(browse, make_site, monkeypatch, headers):
    proxy, basic = make_site(), f"Basic {b64encode(b'me:for-the-proxy').decode()}"

    def page(request):
        if request.headers["Proxy-Authorization"] == basic:
            request.reply(f"{PAGE}<script>fetch('/ask')</script>")
        else:
            request.reply("", 407, {"Proxy-Authenticate": "Basic"})

    proxy.route("http://shop.invalid/", page)
    proxy.serve("http://shop.invalid/ask", "", 401, {"WWW-Authenticate": "Basic"})
    monkeypatch.setenv("http_proxy", proxy.url.replace("//", "//me:for-the-proxy@"))
    with browse("http://shop.invalid", headers=headers) as check:
        assert (check().verdict, bool(check.seen.picture)) == ("HEALTHY", True)
    assert {seen.headers["Authorization"] for seen in proxy.seen if seen.path.endswith("/ask")} == {None}


async def test_a_check_that_never_ends_is_judged_at_its_deadline(visit_all, site):
    blocks = "x = new XMLHttpRequest(); x.open('GET', '/hang', false); x.send()"
    expected = {
        site.route("/hang", lambda request: request.hang()): ("BROKEN", "no answer from"),
        site.serve("/waits", "<div id=root></div><script src=/hang></script>"): ("BROKEN", "/hang did not load (no a"),
        site.serve("/spins", "Shop<script>while (true);</script>"): ("BROKEN", "the page hangs"),
        site.serve("/blocked", f"Shop<script>{blocks}</script>"): ("BROKEN", "waits for a synchronous request"),
        site.serve("/odd", "Shop<script>getComputedStyle = null</script>"): ("INCONCLUSIVE", "could not be read"),
    }
    judgements = await visit_all(map(read_target, expected), timeout=5)
    for (verdict, reason), judgement in zip(expected.values(), judgements, strict=True):
        assert (judgement.verdict, reason in judgement.reasons[0]) == (verdict, True), judgement


async def test_a_browser_too_busy_to_say_what_holds_a_page_does_not_blame_its_open_request(
    visit_all, site, monkeypatch
):
    monkeypatch.setattr("pitbird.canary.page.visit._ANSWER_S", 0)
    site.route("/hang", lambda request: request.hang())
    polls = "x = new XMLHttpRequest(); x.open('GET', '/hang'); x.send(); while (true);"
    (judgement,) = await visit_all([read_target(site.serve("/", f"Shop<script>{polls}</script>"))], timeout=5)
    assert (judgement.verdict, "too busy" in judgement.reasons[0]) == ("INCONCLUSIVE", True)


def test_a_page_that_only_the_browser_cannot_load_is_no_pass(browse, site):
    def answer(request):
        request.close_connection = True
        if "pitbird" in request.headers["User-Agent"]:
            request.reply(PAGE)

    with browse(site.route("/", answer)) as check:
        assert (check().verdict, check.seen.status) == ("INCONCLUSIVE", 200)


@pytest.mark.parametrize("victim", ["-$$", "$PPID"], ids=["the browser's process group", "the driver"])
def test_a_browser_that_dies_is_started_again_and_never_blamed_on_the_target(browse, site, monkeypatch, victim):
    Path("browser").write_text(f'#!/bin/sh\necho {victim} > {Path.cwd()}/pid\nexec "{find_browser()}" "$@"\n')
    Path("browser").chmod(0o755)
    monkeypatch.setenv("PITBIRD_BROWSER", str(Path("browser").resolve()))
    kills = iter([True, False, True, True])

    def answer(request):
        if "Chrome" in request.headers["User-Agent"] and next(kills, False):
            os.kill(int(Path("pid").read_text()), signal.SIGKILL)
        request.reply(PAGE)

    with browse(site.route("/", answer)) as check:
        assert check().reasons == ()
        assert (check().verdict, check.seen.status) == ("INCONCLUSIVE", 200)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_that_also_reaches_the_browsers_driver_still_leaves_a_report(site, number):
    asked = threading.Event()
    site.route("/hang", lambda request: (asked.set(), request.hang()))
    command = [*PITBIRD, "canary", site.serve("/", "<script src=/hang></script>"), "--browser", "--quick", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as process:
        assert asked.wait(60)
        os.killpg(process.pid, number)
        out, err = process.communicate()
    summary = json.loads(out)
    assert (process.returncode, summary["verdict"], summary["checks"]) == (128 + number, "INCONCLUSIVE", 0)
    assert Path(summary["report"]).exists()
    assert "Traceback" not in err
    assert "never retrieved" not in err
