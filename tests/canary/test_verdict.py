import pytest

from pitbird.canary.challenges import challenger
from pitbird.canary.evidence import Check, Message, Observation
from pitbird.canary.target import read_target
from pitbird.canary.verdict import judge
from pitbird.egress.urls import parse_url

HOME = "https://shop.example/"


def saw(status=200, url=HOME, seconds=0.1, **facts):
    return Observation(status, parse_url(url), seconds, **facts)


def logged(*texts, kind="error"):
    return saw(messages=tuple(Message(kind, text) for text in texts))


def judged(*observations, max_errors=3, interrupted_by=None, **expectations):
    checks = [Check(number, number * 60, seen) for number, seen in enumerate(observations, 1)]
    return judge(checks, read_target(HOME, **expectations), max_errors, interrupted_by)


@pytest.mark.parametrize(
    ("seen", "verdict", "severities"),
    [
        (saw(), "HEALTHY", []),
        (saw(url="https://www.shop.example/en"), "HEALTHY", []),
        (saw(seconds=10), "HEALTHY", []),
        (saw(seconds=10.1), "DEGRADED", ["MEDIUM"]),
        (saw(caveat="the certificate expires"), "DEGRADED", []),
        (logged("old API", kind="warning"), "DEGRADED", []),
        (saw(500), "BROKEN", ["CRITICAL"]),
        (saw(403), "BROKEN", ["CRITICAL"]),
        (saw(204), "BROKEN", ["CRITICAL"]),
        (saw(502, "https://other.example"), "BROKEN", ["CRITICAL"]),
        (saw(500, obstacle="the browser ended"), "BROKEN", ["CRITICAL"]),
        (Observation(no_answer="refused"), "BROKEN", ["CRITICAL"]),
        (saw(blank="the page renders nothing"), "BROKEN", ["CRITICAL"]),
        (logged("Uncaught TypeError", kind="exception"), "BROKEN", ["HIGH"]),
        (saw(429), "INCONCLUSIVE", []),
        (saw(503, challenger="Cloudflare", messages=(Message("exception", "theirs"),)), "INCONCLUSIVE", []),
        (saw(url="https://sso.example/login"), "INCONCLUSIVE", []),
        (saw(401, "https://sso.example/login"), "INCONCLUSIVE", []),
        (saw(obstacle="the browser ended"), "INCONCLUSIVE", []),
        (Observation(obstacle="the resolver failed"), "INCONCLUSIVE", []),
    ],
)
def test_one_check_among_good_ones_decides_the_verdict(seen, verdict, severities):
    judgement = judged(saw(), seen, saw())
    assert (judgement.verdict, [alert.severity for alert in judgement.alerts]) == (verdict, severities)
    assert all(alert.check == 2 for alert in judgement.alerts)
    assert bool(judgement.reasons) == (verdict != "HEALTHY")


@pytest.mark.parametrize(
    ("max_errors", "verdicts"), [(0, "HB"), (1, "HDB"), (3, "HHDDB"), (4, "HHHDDB"), (6, "HHHHDDDB")]
)
def test_errors_degrade_from_two_thirds_of_the_limit_and_break_past_it(max_errors, verdicts):
    runs = [logged(*(f"error {number}" for number in range(count))) for count in range(len(verdicts))]
    assert "".join(judged(seen, max_errors=max_errors).verdict[0] for seen in runs) == verdicts


@pytest.mark.parametrize(
    "text",
    [
        "the same",
        "2030-01-01T10:0{n}:00.123Z failed",
        "request 5f0c2b1e-aaaa-4bbb-8ccc-00000000000{n} failed",
        "GET /track?t={n} failed after 1{n}ms",
    ],
)
def test_the_same_message_again_is_not_new(text):
    judgement = judged(*(logged(text.format(n=number)) for number in range(10)))
    assert (judgement.verdict, len(judgement.errors), len(judgement.alerts)) == ("HEALTHY", 1, 1)


def test_an_interrupted_run_is_inconclusive_unless_it_is_already_broken():
    assert judged(interrupted_by="SIGINT").verdict == "INCONCLUSIVE"
    assert judged(saw(seconds=11), interrupted_by="SIGINT").verdict == "INCONCLUSIVE"
    assert judged(saw(500), saw(429), interrupted_by="SIGINT").verdict == "BROKEN"


@pytest.mark.parametrize("status", [404, 429])
def test_any_status_can_be_the_expected_one(status):
    assert judged(saw(status), expect_status=status).verdict == "HEALTHY"
    assert judged(saw(200), expect_status=status).verdict == "BROKEN"


@pytest.mark.parametrize(
    ("expected", "ended_at", "verdict"),
    [
        ("sso.example", "https://sso.example/login?next=1", "HEALTHY"),
        ("https://sso.example/login", "https://sso.example/login?next=1", "HEALTHY"),
        ("/app", HOME + "app/home", "HEALTHY"),
        ("/app", HOME + "apple", "BROKEN"),
        ("sso.example", HOME, "BROKEN"),
        ("sso.example", "https://sso.example.net/", "INCONCLUSIVE"),
    ],
)
def test_redirects_must_end_at_or_under_the_expected_url(expected, ended_at, verdict):
    assert judged(saw(url=ended_at), expect_url=expected).verdict == verdict


@pytest.mark.parametrize(
    ("status", "headers", "html", "vendor"),
    [
        (403, {"cf-mitigated": "challenge"}, "", "Cloudflare"),
        (503, {}, "<script>window._cf_chl_opt={}</script>", "Cloudflare"),
        (202, {"x-amzn-waf-action": "challenge"}, "", "AWS WAF"),
        (403, {"x-vercel-mitigated": "challenge"}, "", "Vercel"),
        (403, {}, '<iframe src="https://geo.captcha-delivery.com/captcha/">', "DataDome"),
        (200, {}, '<script id="anubis_challenge" type="application/json">', "Anubis"),
        (200, {}, '<iframe id="main-iframe" src="/_Incapsula_Resource?x=1">', "Imperva"),
        (200, {}, '<form><div class="cf-turnstile"></div><div class="g-recaptcha"></div></form>', None),
        (200, {}, '<p>Look for _cf_chl_opt, or &lt;script id="anubis_challenge"&gt;. Just a moment...', None),
        (200, {}, '<script src="/_Incapsula_Resource?x=1"></script>', None),
        (503, {"server": "cloudflare"}, '<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js">', None),
    ],
)
def test_a_bot_challenge_is_told_from_an_ordinary_page(status, headers, html, vendor):
    assert challenger(status, headers.get, html) == vendor
