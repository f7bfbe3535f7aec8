"""Pages that tempt a canary into a wrong verdict, in a real browser."""

import pytest

from pitbird.canary.target import read_target
from tests.support.site import free_port

SCRIPT = {"Content-Type": "text/javascript"}
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="99" height="99"><circle r="50"/></svg>'
SHADOW = "<div></div><script>document.querySelector('div').attachShadow({mode: '%s'}).innerHTML = 'Shop'</script>"
CATCHES = "<script src=/catches.js></script>"
SKIP_LINK = "<a href=#root style='position: absolute; %s'>Skip to content</a><div id=root></div>"
FLOOD = "Shop<script>for (let n = 0; n < 504; n++) console[n < 500 ? 'warn' : 'error']('no. ' + n)</script>"
LATER = "<script>onload = () => setTimeout(() => { %s }, 100)</script>"


@pytest.fixture
def look_at(site, visit_all):
    site.serve("/logo.svg", PICTURE, headers={"Content-Type": "image/svg+xml"})
    site.serve("/fine.js", "", headers=SCRIPT)
    site.serve("/throws.js", "missing.start()", headers=SCRIPT)
    site.serve("/catches.js", "try { null.render() } catch (error) { console.error(error) }", headers=SCRIPT)
    site.serve("/main.js", "", headers=SCRIPT)
    site.serve("/fallback/main.js", "<!doctype html><div id=root></div>")
    site.serve("/limited/main.js", "", 429, SCRIPT)
    site.serve("/noisy", "<h1>Elsewhere</h1><script>console.error('theirs'); throw 'theirs'</script>")
    site.serve("/plain", "<h1>Shop</h1>")
    site.serve("/nothing", "", 204)
    site.route("/hang", lambda request: request.hang())

    def target(number, body, status=200, headers=None):
        body = body.replace("OTHER", f"http://localhost:{site.port}").replace("DEAD", f"http://127.0.0.1:{free_port()}")
        url = site.serve(f"/page/{number}", body, status, headers)
        return read_target(url, ignore_console=["known (noise)", r"/ads/.*\.js"])

    return lambda answers: visit_all([target(number, *answer) for number, answer in enumerate(answers)])


HEALTHY_PAGES = {
    "only an image": "<img src=/logo.svg>",
    "only a background image": "<body style='height: 50vh; background: url(/logo.svg)'>",
    "only a canvas, with WebGL": "<canvas id=c></canvas><script>c.getContext('webgl')?.clear(16384)</script>",
    "only a frame": "<iframe src=/plain></iframe>",
    "only an open shadow root": SHADOW % "open",
    "only a closed shadow root": SHADOW % "closed",
    "only text under display: contents": "<div style='display: contents'>Shop</div>",
    "an app that renders after load": "<div id=root></div>" + LATER % "root.textContent = 'Shop'",
    "never idle": "Shop<script>setInterval(() => fetch('/plain'), 50); fetch('/hang')</script>",
    "another host's image hangs": "Shop<img src=OTHER/hang>",
    "another host's script hangs": "<div id=root>Shop</div><script async src=OTHER/hang></script>",
    "another host's frame throws": "Shop<iframe src=OTHER/noisy></iframe>",
    "it keeps refreshing itself": "Shop<script>onload = () => setTimeout(() => location.reload(), 250)</script>",
    "dialogs": "<script>alert(1); confirm(2); prompt(3)</script>Shop",
    "a missing favicon": "<link rel=icon href=/logo.png>Shop<img src=/favicon.ico><img src=/logo.png>",
    "a rejection handled late": "Shop<script>p = Promise.reject(1)</script>" + LATER % "p.catch(() => {})",
    "ignored messages": "Shop<script src=/ads/a.js></script><script>throw Error('known (noise)')</script>",
    "a redirect by script": "<script>location = '/plain'</script>",
    "a redirect by script to no content": "Shop" + LATER % "location = '/nothing'",
    "content that is scrolled or placed far down": "<p style='margin-top: 3000px'>Shop<script>scroll(0, 900)</script>",
    "a worker": "Shop<script>new Worker('/fine.js')</script>",
    "a service worker": "Shop<script>navigator.serviceWorker.register('/fine.js').then(r => r.scope)</script>",
    "a CAPTCHA widget": "<form>Sign in<div class='g-recaptcha cf-turnstile'></div></form>",
}


BROKEN_PAGES = [
    ("", "the page renders nothing"),
    ("<noscript>Enable scripts</noscript><p hidden>a<p style='opacity: 0'>b", "the page renders nothing"),
    (SKIP_LINK % "left: -9999px" + SKIP_LINK % "width: 1px; height: 1px; overflow: hidden", "renders nothing"),
    ("<p>We use cookies<div id=app></div>" + CATCHES, "does not start: TypeError: Cannot read"),
    ("<div id=root><h2>Something went wrong</h2></div>" + CATCHES, "does not start: TypeError: Cannot read"),
    ("Shop<script>import('/Cart-Bq3x.js').catch(console.error)</script>", "/Cart-Bq3x.js did not load (status 404"),
    (f"Shop<script src=/main.js integrity=sha256-{'A' * 43}=></script>", "its integrity hash is wrong"),
    ("<div id=root></div><script src=/x1.js></script>", "/x1.js did not load (status 404)"),
    ("<p>Loading…</p><script src=/x2.js></script>", "/x2.js did not load (status 404)"),
    ("<h1>Shop</h1><div id=app></div><script src=/x3.js></script>", "/x3.js did not load"),
    ("<div id=__next>Shop</div><script src=/assets/index-4f2a.js></script>", "/index-4f2a.js did not load"),
    ("<div id=root></div><script type=module src=/fallback/main.js></script>", "main.js did not load (it is an"),
    ("Shop<script src=/throws.js></script>", "Uncaught ReferenceError: missing is not defined (http"),
    ("Shop<script>new Worker('/throws.js'); fetch('/hang')</script>", "Uncaught ReferenceError"),
    ("Shop" + LATER % "throw 'late'", "Uncaught late"),
    ("Shop" + LATER % "Promise.reject(Error('late'))", "Uncaught (in promise) Error: late"),
    ("Shop" + LATER % "document.body.remove()", "the page renders nothing"),
    ("Shop<script>for (n of '1234') console.error('error', n)</script>", "4 console errors"),
    ("Shop" + LATER % "location = '/gone'", "got 404 from"),
    ("Shop" + LATER % "location = 'DEAD'", "connection refused"),
]

OTHER_ANSWERS = [
    ('{"ok": true}', 200, {"Content-Type": "application/json"}, "HEALTHY", ""),
    ("", 200, {"Content-Type": "text/plain"}, "HEALTHY", ""),
    ("PK", 200, {"Content-Type": "application/zip"}, "HEALTHY", ""),
    ("<p>Saved", 200, {"Content-Disposition": "attachment"}, "HEALTHY", ""),
    ("<div id=root>Shop</div><script src=/app-config.js></script>", 200, {}, "HEALTHY", ""),
    ("<div id=app>Shop</div>" + CATCHES, 200, {}, "HEALTHY", ""),
    ("<h1>Something went wrong: a story</h1>", 200, {}, "HEALTHY", ""),
    ("Shop<div id=app></div><script src=OTHER/catches.js></script>", 200, {}, "HEALTHY", ""),
    (
        f"Shop<div id=app></div>{CATCHES}<script>setTimeout(() => app.append(1), 700)</script>",
        200,
        {},
        "HEALTHY",
        "",
    ),
    ("Shop<script>throw 1</script>", 200, {"Content-Security-Policy": "sandbox allow-scripts"}, "BROKEN", "Unc"),
    ("", 500, {}, "BROKEN", "got 500"),
    ("", 204, {}, "BROKEN", "got 204"),
    ("Shop<script>console.warn('old')</script>", 200, {}, "DEGRADED", "1 console warning"),
    (FLOOD, 200, {}, "BROKEN", "4 console errors"),
    ("Loading...", 200, {}, "DEGRADED", "only that it is loading"),
    (LATER % "location = 'OTHER/noisy'", 200, {}, "INCONCLUSIVE", "another host, localhost"),
    ("<div id=root></div><script src=/limited/main.js></script>", 200, {}, "INCONCLUSIVE", "status 429"),
    ("<script>_cf_chl_opt = {}; throw 1</script>", 403, {}, "INCONCLUSIVE", "Cloudflare"),
    ("", 202, {"x-amzn-waf-action": "challenge"}, "INCONCLUSIVE", "AWS WAF"),
]


async def test_an_unusual_page_is_healthy(look_at):
    judgements = await look_at([body] for body in HEALTHY_PAGES.values())
    for name, judgement in zip(HEALTHY_PAGES, judgements, strict=True):
        assert (judgement.verdict, judgement.alerts, judgement.reasons) == ("HEALTHY", (), ()), name


async def test_a_page_that_answers_200_is_broken_and_the_cause_is_named(look_at):
    judgements = await look_at([body] for body, _ in BROKEN_PAGES)
    for (body, reason), judgement in zip(BROKEN_PAGES, judgements, strict=True):
        assert judgement.verdict == "BROKEN", body
        assert reason in judgement.reasons[0], body


async def test_other_answers_get_their_own_verdict(look_at):
    judgements = await look_at(row[:3] for row in OTHER_ANSWERS)
    for (*answer, verdict, reason), judgement in zip(OTHER_ANSWERS, judgements, strict=True):
        assert (judgement.verdict, reason in "".join(judgement.reasons)) == (verdict, True), (answer, judgement)


async def test_a_blank_page_that_threw_is_not_blamed_on_an_unrelated_request(look_at):
    (judgement,) = await look_at([["<script>fetch('/who-am-i'); missing.start()</script>"]])
    assert judgement.reasons[0] == "the page renders nothing"
    assert "missing is not defined" in judgement.reasons[1]
