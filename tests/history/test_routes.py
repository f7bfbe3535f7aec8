import csv
import io
import time

import pytest

from pitbird.accounts.organisations import ensure_project
from pitbird.projects import resources
from pitbird.runs.history import spreadsheet
from pitbird.runs.history.recording import Transition, record_transitions
from pitbird.server.storage import open_database
from tests.support.server import eventually

REPORTS = ("uptime", "outages", "results", "failures", "series")


def sheet(api, path, **params):
    answer = api.get(path, params=params | {"format": "csv"})
    assert answer.headers["content-type"] == "text/csv; charset=utf-8", answer.text
    return list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"), newline="")))


def watch(api, server, path="/livez", **more):
    api.ok("POST", "/api/monitors", {"id": "api", "http": server.url + path, "every": "1s", "fail_after": 1} | more)


def flap(api, server, monitor, outages):
    with open_database(server.data) as database, database.writing() as tx:
        key, start = resources.get(tx, ensure_project(tx, api.org), "monitor", monitor).key, time.time() - 2 * outages
        turns = [Transition(key, start + n, ("down", "up")[n % 2], "status", "=1+1") for n in range(2 * outages)]
        record_transitions(tx, turns)


def test_real_checks_appear_in_every_report_also_as_csv_and_after_archiving(api, server):
    watch(api, server, expect={"status": 204}, name="=Café", tags=["shop"])
    eventually(lambda: len(api.items("/api/monitors/api/results")) > 1)
    (row,) = api.items("/api/uptime", tag="shop", recent=2)
    assert (row["uptime"], row["outages"], row["recent"]) == (0, 1, ["down", "down"])
    assert api.items("/api/monitors/api/outages")[0]["ended_at"] is None
    assert api.items("/api/uptime", tag="other") == []
    days = sheet(api, "/api/uptime", by="day")
    assert (len(days), days[0]["uptime"], days[0]["name"]) == (30, "", "'=Café")

    api.ok("DELETE", "/api/monitors/api")
    sheets = {report: sheet(api, f"/api/monitors/api/{report}") for report in REPORTS}
    assert float(sheets["uptime"][0]["latency_p99_ms"]) > 0
    assert sheets["uptime"][0]["seconds_down"] == sheets["outages"][0]["duration_s"]
    assert float(sheets["results"][0]["timings_first_byte_ms"]) > 0
    assert "204" in sheets["failures"][0]["message"]
    assert sum(int(bucket["latency_count"] or 0) for bucket in sheets["series"]) == len(sheets["results"])
    assert [row["id"] for row in sheet(api, "/api/uptime", archived=True)] == ["api"]


def test_a_csv_holds_every_page(api, server):
    api.ok("POST", "/api/monitors", {"id": "job", "heartbeat": {"period": "1h"}})
    flap(api, server, "job", 2500)
    rows = sheet(api, "/api/monitors/job/outages")
    assert len({row["started_at"] for row in rows}) == len(rows) == 2500
    assert {row["message"] for row in rows} == {"'=1+1"}


def test_checks_go_on_while_a_long_history_is_purged(api, server):
    watch(api, server)
    api.ok("POST", "/api/monitors", {"id": "job", "heartbeat": {"period": "1h"}})
    flap(api, server, "job", 10_000)
    assert server.client(api.org, "editor").delete("/api/monitors/job/history").status_code == 403
    assert server.client("strangers").delete("/api/monitors/job/history").status_code == 404
    assert api.ok("GET", "/api/monitors/job/uptime")["outages"] == 10_000

    api.ok("DELETE", "/api/monitors/job/history")
    assert api.ok("GET", "/api/monitors/job/uptime")["outages"] == 0
    checked = len(api.items("/api/monitors/api/results"))
    eventually(lambda: len(api.items("/api/monitors/api/results")) > checked)
    assert api.ok("GET", "/api/monitors/api/uptime")["uptime"] == 1


def test_another_tenant_sees_nothing_and_bad_queries_are_refused(api, server):
    watch(api, server, paused=True)
    stranger = server.client("strangers")
    assert {stranger.get(f"/api/monitors/api/{report}").status_code for report in REPORTS} == {404}
    assert stranger.items("/api/uptime") == []
    for query in ({"from": "soon"}, {"timezone": "../etc"}, {"after": "9" * 30}, {"format": "xml"}, {"form": "x"}):
        assert {api.get(f"/api/monitors/api/{report}", params=query).status_code for report in REPORTS} == {422}


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=cmd()", "'=cmd()"),
        ("+1", "'+1"),
        ("-1", "'-1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        (" =1", "' =1"),
        ("\tx", "'\tx"),
        ("a;=1", "a;'=1"),
        ("a\n=1", "a\n'=1"),
        ('a-b, "c"', 'a-b, "c"'),
    ],
)
def test_text_stays_text_in_a_spreadsheet(text, cell):
    written = spreadsheet.lines([("text",), ("number",)], [{"text": text, "number": 0}])
    assert list(csv.reader(io.StringIO(written, newline=""))) == [[cell, "0"]]
