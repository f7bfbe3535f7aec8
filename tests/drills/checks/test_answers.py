import json
import time
from datetime import UTC, datetime, timedelta
from itertools import count, product

import pytest

from pitbird.demo.app import running_app
from pitbird.demo.switches import Switches
from tests.drills.checks.pasting import assert_rises_as_reported, check, drill, outcomes, pasted, trials
from tests.support.checking import write_manifest
from tests.support.site import tls_context

JSON = {"Content-Type": "application/json"}
HEALTH = {"status": "ok", "uptime": 1234}
PAGE = "<title>Acme</title><main><h1>Your orders</h1></main>"


def secure_site(make_site, ca, days_left, lifetime=90):
    end = datetime.now(UTC) + timedelta(days=days_left)
    return make_site(tls=tls_context(ca.issue_cert("127.0.0.1", not_before=end - timedelta(lifetime), not_after=end)))


def test_with_the_suggestions_pasted_the_recall_of_status_only_checks_rises_as_reported(make_site, ca):
    site, brief = secure_site(make_site, ca, 60), secure_site(make_site, ca, 4, lifetime=6)
    urls = {
        "api": site.serve("/health", json.dumps(HEALTH), headers=JSON),
        "list": site.serve("/list", '[{"id": 7}]', headers=JSON),
        "page": site.serve("/", PAGE),
        "moved": site.redirect("/old", "/"),
        "text": brief.serve("/ping", "pong\n", headers={"Content-Type": "text/plain"}),
        "empty": site.serve("/empty", status=204),
    }
    monitors = {key: {"http": {"url": url, "ca_file": "ca.pem"}} for key, url in urls.items()}
    monitors["tls"] = {"tls": {"host": "127.0.0.1", "port": site.port, "ca_file": "ca.pem"}}
    before, after = assert_rises_as_reported(monitors)
    assert outcomes(before, "api") == {
        "error_status": "caught",
        **dict.fromkeys(["error_page", "empty_body", "wrong_value", "missing_value"], "missed"),
        **dict.fromkeys(["sign_in_same_host", "slow"], "missed"),
        **dict.fromkeys(["sign_in_other_host", "expiring_certificate"], "warned"),
    }
    assert before["checks"][0]["recall"] == 1 / 9
    assert after["recall"] == 1
    assert not any(one["paste"] for one in after["checks"])


def test_a_server_that_really_has_each_fault_gets_the_verdict_that_the_drill_predicted(make_site, ca):
    site, expiring, provider = secure_site(make_site, ca, 60), secure_site(make_site, ca, 3), make_site("127.0.0.2")
    body, oops, form = json.dumps(HEALTH), "<h1>Oops</h1>", "<form><input type=password></form>"
    healthy = site.serve("/health", body, headers=JSON)
    faulty = {
        "error_status": site.serve("/a", oops, 500),
        "error_page": site.serve("/b", oops),
        "empty_body": site.serve("/c", "", headers=JSON),
        "wrong_value": site.serve("/d", json.dumps(HEALTH | {"status": "failing"}), headers=JSON),
        "missing_value": site.serve("/e", '{"uptime": 5}', headers=JSON),
        "sign_in_other_host": site.redirect("/f", provider.serve("/login", form)),
        "sign_in_same_host": site.redirect("/g", site.serve("/login", form)),
        "slow": site.route("/h", lambda request: (time.sleep(5), request.reply(body, headers=JSON))),
        "expiring_certificate": expiring.serve("/health", body, headers=JSON),
    }

    def monitors(url):
        http = {"url": url, "ca_file": "ca.pem"}
        strict = {"json": {"$.status": "ok"}, "duration": {"lt": "4s"}, "cert_days": {"gt": 7}}
        return {
            "bare": {"http": http, "timeout": "30s"},
            "strict": {"http": http, "expect": strict, "timeout": "30s"},
            "wary": {"http": http | {"follow_redirects": False}, "degraded_after": "4s", "timeout": "30s"},
            "hasty": {"http": http, "timeout": "4s", "expect": {"headers": {"content-type": {"contains": "json"}}}},
            "step": {"steps": [{"http": http, "expect": strict, "save": {"up": "$.uptime"}}], "timeout": "30s"},
        }

    report = drill(monitors(healthy)).json
    predicted = {
        f"{name}-{trial['fault']}": (trial["status"], trial["reason"])
        for name in monitors(healthy)
        for trial in trials(report, name)
    }
    real = check({f"{name}-{fault}": one for fault, url in faulty.items() for name, one in monitors(url).items()})
    assert predicted == {key: (row["status"], row["reason"]) for key, row in real.items()}
    assert {status for status, _ in predicted.values()} == {"up", "degraded", "down"}


def test_steps_are_sent_once_and_their_saved_values_work_in_every_replay(site):
    numbers = count(41)
    site.route("/carts", lambda request: request.reply(json.dumps({"id": next(numbers)}), 201, JSON))
    for number in range(41, 45):
        site.serve(f"/carts/{number}", '{"items": [1]}', headers=JSON)
    steps = [
        {"http": {"url": site.url + "/carts", "json": {"sku": "a"}}, "save": {"cart": "$.id"}},
        {"http": site.url + "/carts/${cart}"},
    ]
    before, after = assert_rises_as_reported({"order": {"steps": steps}})
    assert [(one.method, one.path) for one in site.seen if one.method == "GET"] == [
        ("GET", f"/carts/{number}") for number in (41, 42, 43)
    ]
    assert len(site.seen) == 6
    assert {one["outcome"] for one in trials(before, "order") if one["step"] == 1 and one["fault"] != "slow"} == {
        "caught"
    }
    assert after["recall"] == 1


def test_a_fault_that_changes_a_later_request_is_unknown_and_is_not_sent(site):
    steps = [
        {"http": site.serve("/a", '{"status": "ok"}', headers=JSON), "save": {"state": "$.status"}},
        {"http": site.serve("/b", "fine") + "?state=${state}"},
    ]
    report = drill({"it": {"steps": steps}}).json
    assert outcomes(report, "it")["wrong_value"] == "unknown"
    assert report["unknown"] == 1
    assert len(site.seen) == 2


def test_suggestions_hold_nothing_private_or_changing(site):
    private = ["Lovelace", "ada@shop", "hunter", "9f86d081", "2027", "4711", "lovelace", "xkqzjwvb"]
    account = {
        "name": "Ada Lovelace",
        "ada@shop.example": "ok",
        "hunterhunter": "ok",
        "xkqzjwvbtr": "ok",
        "users": {"lovelace": {"status": "ok"}},
        "checks": {"9f86d081": "ok"},
        "at": "2027-01-02",
        "count": 4711,
    }
    page = '<title>Ada Lovelace (4711)</title><h1>Welcome, Ada Lovelace</h1><p id="lovelace">'
    bearer = {"auth": {"bearer": "${TOKEN}"}}
    monitors = {
        "account": {"http": {"url": site.serve("/me", json.dumps(account), headers=JSON) + "?key=9f86d081", **bearer}},
        "page": {"http": site.serve("/u/4711", page)},
    }
    finished = drill(monitors, env={"TOKEN": "hunterhunter"})
    shown = finished.out.replace(site.url, "")
    assert [word for word in private if word in shown] == []
    assert finished.json["recall_with_suggestions"] == 1


def test_suggestions_still_hold_when_a_healthy_answer_has_moved_on(site):
    pairs = [
        ([{"id": 7, "status": "running"}], []),
        ([{"sku": "a"}], []),
        ({"id": 7, "status": "running"}, {"id": 8, "status": "idle"}),
        ({"data": {"order": {"id": 7, "status": "ok"}}}, {"data": {"order": {"id": 8, "status": "pending"}}}),
        ({"cursor": "abc", "total": 90}, {"cursor": None, "total": 3}),
        ({"alice": {"online": True}}, {"bob": {"online": True}}),
        ("<main><h1>Storm shuts main road</h1>", "<main><h1>Elections</h1>"),
        ("<title>3 new messages | Acme</title><nav>", "<title>Acme</title><nav>"),
        ("<h1>Bestellungen</h1><table></table>", "<h1>Bestellungen</h1>"),
    ]

    def serve(path, body):
        return site.serve(path, body) if isinstance(body, str) else site.serve(path, json.dumps(body), headers=JSON)

    monitors = {f"it{n}": {"http": serve(f"/{n}", first)} for n, (first, _) in enumerate(pairs)}
    before, _ = assert_rises_as_reported(monitors)
    assert "wrong_value" in outcomes(before, "it0")
    assert before["checks"][0]["recall_with_suggestions"] == 1
    for n, (_, later) in enumerate(pairs):
        serve(f"/{n}", later)
    assert [row for row in check(pasted(monitors, before)).values() if row["status"] != "up"] == []


def test_a_keyword_gets_no_credit_for_a_spoiled_value_elsewhere_in_the_json(site):
    bodies = [
        '{"db":"ok","shop":"Müller"}',
        '{"shop":"Müller","db":"ok"}',
        ' {\n "checks" : { "db" : "ok" } ,\n "shop":"Müller"\n}\n',
        '[ {"a":"}", "id":1, "shop":"Müller"}, 2]',
    ]
    expect = {"body": {"contains": '"shop":"Müller"'}, "json": {"$": {"exists": True}}}
    monitors = {}
    for n, (body, charset) in enumerate(product(bodies, ["utf-8", "iso-8859-1", "utf-16"])):
        url = site.serve(
            f"/{n}", body.encode(charset), headers={"Content-Type": f"application/json; charset={charset}"}
        )
        monitors[f"it{n}"] = {"http": url, "expect": expect}
    report = drill(monitors).json
    expected = {"wrong_value": "missed", "missing_value": "missed", "empty_body": "caught"}
    for key in monitors:
        assert outcomes(report, key).items() >= expected.items()


def test_suggestions_keep_what_the_check_expects_and_its_references(site):
    site.serve("/health", json.dumps(HEALTH | {"version": "1.10"}), headers=JSON)
    expect = {"json": {"$.status": {"exists": True}, "$.version": "${VERSION}"}, "duration": {"lt": "9s"}}
    monitors, env = {"api": {"http": "${BASE}/health", "expect": expect}}, {"BASE": site.url, "VERSION": "1.10"}
    before, _ = assert_rises_as_reported(monitors, env)
    merged = pasted(monitors, before)["api"]["expect"]
    assert merged["json"] == {"$.status": {"exists": True, "equals": "ok"}, "$.version": "${VERSION}"}
    assert merged["duration"][0] == {"lt": "9s"}


def test_faults_that_do_not_apply_are_left_out(site):
    monitors = {
        "gone": {"http": site.url + "/gone", "expect": {"status": 404}},
        "moved": {"http": {"url": site.redirect("/old", "/"), "follow_redirects": False}, "expect": {"status": 302}},
        "head": {"http": {"url": site.serve("/", PAGE), "method": "HEAD"}},
        "guarded": {"http": site.redirect("/admin", site.serve("/login", "<form>"))},
        "garbled": {"http": site.serve("/zip", "not gzip", headers={"Content-Encoding": "gzip"})},
        "port": {"tcp": f"127.0.0.1:{site.port}"},
    }
    report, redirects = drill(monitors).json, {"sign_in_other_host", "sign_in_same_host"}
    assert {key: set(outcomes(report, key)) - {"slow"} for key in monitors} == {
        "gone": {"error_status"},
        "moved": {"error_status"},
        "head": {"error_status", *redirects},
        "guarded": {"error_status", "error_page", "empty_body"},
        "garbled": {"error_status", "error_page", *redirects},
        "port": set(),
    }
    assert {row["status"] for row in check(pasted(monitors, report)).values()} == {"up"}


def test_a_warning_that_the_real_answer_has_too_is_no_warning_of_a_fault(make_site, ca):
    url = secure_site(make_site, ca, 10).serve("/", PAGE)
    report = drill({"it": {"http": {"url": url, "ca_file": "ca.pem"}}}).json
    assert outcomes(report, "it")["error_page"] == "missed"


def test_what_fails_or_has_no_faults_is_listed_and_exits_3(site, pitbird):
    write_manifest(
        {
            "monitors": {"broken": {"http": site.url}, "echo": {"ping": "127.0.0.1"}},
            "tests": {"home": {"http": site.serve("/home", PAGE), "tags": ["smoke"]}},
        }
    )
    finished = pitbird("drill", "checks")
    assert finished.code == 3
    assert "broken: not drilled, as it is down: status: expected 2xx, got 404" in finished.out
    assert "echo: not drilled, as there are no faults for ping checks" in finished.out
    finished = pitbird("drill", "checks", "--tag", "smoke")
    assert finished.code == 0
    assert "Overall: 1 of 6 faults caught (17%), 1 only warned of, 6 caught with the suggestions (100%)" in finished.out
    assert "      body:\n        contains: Your orders\n" in finished.out


@pytest.mark.parametrize(
    ("ids", "least", "code"), [(["home"], "10%", 0), (["home"], "0.8", 1), ([], "10%", 3), ([], "80", 2)]
)
def test_min_recall_is_a_gate(site, ids, least, code):
    monitors = {"home": {"http": site.serve("/home", PAGE)}, "broken": {"http": site.url}}
    assert drill(monitors, *ids, "--min-recall", least).code == code


def test_recall_rises_as_reported_on_the_demo_app(tmp_path):
    with running_app(Switches(tmp_path)) as app:
        paths = ("login", "api/health", "api/invoices", "api/invoices/1044")
        _, after = assert_rises_as_reported({f"it{n}": {"http": f"{app.url}/{path}"} for n, path in enumerate(paths)})
    assert after["recall"] == 1
