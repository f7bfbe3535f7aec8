import re
from collections import Counter
from html import unescape

import pytest

from pitbird.accounts.organisations import ensure_project
from pitbird.deployments.service import report_canary
from pitbird.deployments.views import CanaryReport
from pitbird.egress.messages import Timings
from pitbird.projects import resources
from pitbird.reasons import Reason
from pitbird.runs.history.recording import Sample, record_samples
from pitbird.server.storage import open_database
from pitbird.web.latency_chart import RANGES
from pitbird.web.monitor_words import mismatch_in, range_to_allow, state_of_things
from tests.support.server import eventually
from tests.web.test_overview import add, reach


def page_of(api, monitor_id, **params):
    answer = api.get(f"/monitors/{monitor_id}", params=params)
    assert answer.status_code == 200, answer.text
    return unescape(answer.text)


def test_the_chart_stacks_phases_leaves_gaps_and_marks_the_deploys_of_its_range(server, api, site):
    add(api, "shop", http=site.serve("/"), paused=True)
    with open_database(server.data) as database, database.writing() as tx:
        scope = ensure_project(tx, api.org)
        key, phases = resources.get(tx, scope, "monitor", "shop").key, Timings(0.01, 0.02, 0.03, 0.04)
        results = [(1800, Reason.OK, 0.2), (1200, Reason.TIMEOUT, 10), (600, Reason.OK, 0.2)]
        record_samples(tx, [Sample(key, tx.now - ago, reason, took, phases, "") for ago, reason, took in results])
        for name, age_s in (("recent", 900), ("earlier", 7200)):
            report_canary(tx, scope, name, CanaryReport(url=site.serve("/"), age_s=age_s, is_over=True))

    text = page_of(api, "shop")
    paths = re.findall(r'class="phase phase-\d" d="([^"]*)"', text)
    assert [path.count("M") for path in paths] == [2] * 5
    assert "DNS: 10 ms\nConnect: 20 ms\nTLS: 30 ms\nFirst byte: 40 ms\nThe rest: 100 ms" in text
    assert re.findall(r'href="/deploys/(\w+)"', text) == ["recent"]
    for name in RANGES.keys() - {"1h"}:
        assert re.findall(r'href="/deploys/(\w+)"', page_of(api, "shop", range=name)) == ["earlier", "recent"]


def test_an_outage_shows_with_its_alert_its_shade_its_csv_and_the_monitors_it_silences(api, site):
    add(api, "db", http=site.serve("/", status=500), fail_after=1)
    add(api, "app", heartbeat={"period": "1h"}, depends_on="db")
    reach(api, "db", "down")
    text = page_of(api, "db")
    assert f"/alerts/{api.items('/api/alerts')[0]['id']}" in text
    assert 'class="outage"' in text
    assert 'href="/monitors/app"' in text
    assert 'href="/monitors/db"' in page_of(api, "app")
    reports = [api.get(path).raise_for_status().text for path in re.findall(r'href="(/api/[^"]*csv[^"]*)"', text)]
    assert ["expected 2xx, got 500" in report for report in reports] == [True, False, False, True]


def test_a_ping_url_is_for_editors_and_goes_when_the_monitor_is_deleted(server, api):
    add(api, "backup", heartbeat={"cron": "30 2 * * *"})
    url = api.ok("GET", "/api/monitors/backup")["ping_url"]
    assert url in page_of(api, "backup")
    assert url not in page_of(server.client(api.org, "viewer"), "backup")
    api.ok("DELETE", "/api/monitors/backup")
    assert "This monitor was deleted" in page_of(api, "backup")
    assert url not in page_of(api, "backup")


def test_a_refused_private_address_comes_with_the_option_that_allows_it(api):
    add(api, "inside", tcp="127.0.0.2:80")
    eventually(lambda: "pitbird serve --allow-private 127.0.0.2/32" in page_of(api, "inside"))
    assert range_to_allow("it is a link-local address, which is always refused, even with --allow-private") is None


def test_every_type_names_its_target(api):
    targets = {
        "http://127.0.0.1:1/a": {"http": {"url": "http://127.0.0.1:1/a", "method": "POST"}},
        "http://127.0.0.1:1/b": {"steps": [{"http": "http://127.0.0.1:1/b"}]},
        "http://127.0.0.1:1/c": {"flow": {"url": "http://127.0.0.1:1/c", "outcomes": [{"text": "Hello"}]}},
        "[::1]:25": {"tcp": {"host": "::1", "port": 25, "insecure": True}},
        "shop.test": {"dns": {"name": "shop.test", "type": "MX"}},
        "localhost": {"tls": "localhost"},
        "127.0.0.1": {"ping": {"host": "127.0.0.1", "count": 1}},
    }
    for number, (target, definition) in enumerate(targets.items()):
        add(api, f"m{number}", paused=True, **definition)
        assert f" · {target}<" in page_of(api, f"m{number}")
    assert 'href="/canaries/m2"' in page_of(api, "m2")


@pytest.mark.parametrize(
    ("message", "parts"),
    [
        ("status: expected one of 200, 204, got 500", ("status", "one of 200, 204", "500")),
        ('body: expected "a, got \\"b", got "c, got d"', ("body", '"a, got \\"b"', '"c, got d"')),
        ('it said "x: expected 1, got 2"', None),
    ],
)
def test_expected_and_actual_are_told_apart_whatever_the_values_say(message, parts):
    assert mismatch_in(message) == parts


@pytest.mark.parametrize(
    ("counts", "status", "sentence"),
    [
        ({"up": 5000}, "up", "All 5,000 monitors are up"),
        ({"up": 9, "unknown": 2}, "unknown", "2 monitors are unknown"),
        ({"up": 2, "maintenance": 1, "paused": 3}, "up", "2 monitors are up, 1 in maintenance and 3 paused"),
        ({"paused": 1}, "paused", "1 monitor is paused"),
    ],
)
def test_the_first_sentence_says_all_is_up_only_if_it_is(counts, status, sentence):
    assert state_of_things(Counter(counts)) == (status, sentence)
