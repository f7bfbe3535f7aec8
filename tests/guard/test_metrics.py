"""Prometheus as a feed. The stand-in follows its HTTP API; tests/services asks the real one."""

import json
import math
from urllib.parse import parse_qs, urlsplit

import pytest

from pitbird.guard.counters import Counters, Series
from pitbird.guard.record import Baseline, Reading
from pitbird.schema.guards import parse_selector
from tests.guard.world import ROLLBACK, lines, watch, write_manifest


def series(*points, instance="a", **labels):
    return Series({"job": "shop", "instance": instance} | labels, points)


def counted(*polls, existing=None):
    counters, blocks = Counters(100, existing or {}), []
    for poll in polls:
        counters.add(poll)
        blocks.append((taken := counters.take()) and (taken.block.requests, taken.block.errors))
    return blocks


def test_series_are_summed_each_with_its_own_resets():
    steady, restarted = series((101, 500), (102, 510), (103, 520)), series((101, 90), (102, 4), (103, 9), instance="b")
    assert counted({"requests": [steady, restarted], "errors": []}) == [(29, 0)]


def test_a_sample_is_counted_once_and_no_new_scrape_is_no_sample():
    first, second = {"requests": [series((101, 5), (102, 8))]}, {"requests": [series((101, 5), (102, 8), (103, 9))]}
    assert counted(first, first, second) == [(3, 0), None, (1, 0)]


def test_the_scrape_that_straddles_the_start_is_left_out():
    scrapes = {
        "requests": [series((70, 0), (130, 900), (190, 1500))],
        "errors": [series((70, 0), (130, 800), (190, 801))],
    }
    assert counted(scrapes) == [(600, 1)]


def test_the_first_errors_count_although_their_series_is_born_with_them():
    errors = series((102, 7), code="500")
    assert counted({"requests": [series((101, 5), (102, 8), code="200"), errors], "errors": [errors]}) == [(10, 7)]


def test_the_past_of_a_new_target_or_of_a_series_that_returns_is_not_counted():
    old, other = series((109, 7000), code="500"), series((103, 9000), (104, 9002), instance="b")
    scrapes = {"requests": [series((101, 5), (109, 8)), other], "errors": [old]}
    assert counted(scrapes, existing={"errors": [old]}) == [(5, 0)]


def test_errors_that_run_ahead_of_their_requests_wait_for_them():
    ahead = {"requests": [series((101, 0), (102, 10))], "errors": [series((101, 0), (102, 14), (103, 15))]}
    level = {"requests": [series((102, 10), (103, 40))], "errors": ahead["errors"]}
    assert counted(ahead, level) == [(10, 10), (30, 5)]


def test_histograms_are_added_up_on_the_bounds_that_they_share():
    def histogram(instance, counts):
        return [series((101, 0), (102, count), instance=instance, le=bound) for bound, count in counts.items()]

    counters = Counters(100, {})
    buckets = histogram("a", {"0.1": 4, "1": 5, "+Inf": 5}) + histogram("b", {"0.2": 1, "1.0": 2, "+Inf": 3})
    counters.add({"requests": [series((101, 0), (102, 8))], "bucket": buckets, "sum": [series((101, 1), (102, 3.5))]})
    block = counters.take().block
    assert (block.latency_buckets, block.latency_sum_s) == (((1, 7), (math.inf, 8)), 2.5)


class StandIn:
    """A service with 100 requests a second, of which `share` fail until there has been a rollback."""

    def __init__(self, site, clock):
        self.url, self._clock = site.url, clock
        self.share, self.interval_s, self.fault, self.stops_at = 0.0, 5, None, math.inf
        self._fixed_at = math.inf
        site.route("/api/v1/query", self._query)
        site.serve("/api/v1/label/__name__/values", '{"status": "success", "data": []}')

    def _query(self, request):
        if self.fault == 503:
            return request.reply('{"status": "error", "errorType": "timeout", "error": "query timed out"}', 503)
        query, now = parse_qs(urlsplit(request.path).query)["query"][0], self._clock.elapsed + 1000
        if lines("rollbacks"):
            self._fixed_at = min(self._fixed_at, now)
        result = [now, str(now)] if query == "time()" else list(self._series(query, now))
        return request.reply(json.dumps({"status": "success", "data": {"result": result}}))

    def _series(self, query, now):
        name, matchers = parse_selector(query.removesuffix("[130s]"))
        times = [at for at in range(0, int(min(now, self.stops_at)), self.interval_s) if at > now - 130]
        if name != "requests_total" or self.fault == "nothing" or not times:
            return
        for code in ("200", "500")[: 2 if self.share else 1]:
            if not matchers or (matchers[0][0], code) == ("code", "500"):
                points = [[at, "NaN" if self.fault == "NaN" else str(self._count(code, at))] for at in times]
                key = {"values": points} if query.endswith("]") else {"value": points[-1]}
                yield {"metric": {"__name__": name, "instance": "a", "code": code}} | key

    def _count(self, code, at):
        errors = round(min(at, self._fixed_at) * 100 * self.share)
        return errors if code == "500" else at * 100 - errors


@pytest.fixture
def prometheus(make_site, clock):
    return StandIn(make_site(), clock)


def guard_on(prometheus, url=None, duration="100s", **selectors):
    metrics = {"prometheus": prometheus.url, "requests": "requests_total", "errors": 'requests_total{code=~"5.."}'}
    guard = {"metrics": metrics | selectors, "rollback": ROLLBACK, "duration": duration}
    write_manifest(guards={"shop": guard | ({"url": url} if url else {})})


async def test_requests_with_no_error_series_yet_have_zero_errors(clock, prometheus):
    guard_on(prometheus)
    assert (await watch(clock, "shop")).outcome == "promoted"


@pytest.mark.parametrize("interval_s", [1, 15, 60])
async def test_errors_that_only_the_metrics_see_are_rolled_back_at_any_scrape_interval(clock, prometheus, interval_s):
    prometheus.share, prometheus.interval_s = 0.2, interval_s
    guard_on(prometheus, duration="10m")
    watched = await watch(clock, "shop")
    samples = [sample for each in watched.record.all(Reading) for sample in each.samples.values()]
    assert watched.outcome == "rolled_back"
    assert {sample.canary.requests / sample.seconds for sample in samples} == {100}


@pytest.mark.parametrize(
    ("fault", "selectors", "why"),
    [
        ("nothing", {}, "no series for requests_total"),
        ("NaN", {}, "NaN"),
        (503, {}, "503: query timed out"),
        (None, {"requests": "request_total"}, "no series for request_total"),
        (None, {"errors": "erors_total"}, "never seen a metric named erors_total"),
        (None, {"errors": 'requests_total{status=~"5.."}'}, "has the label status"),
        (None, {"latency": "duration_second"}, "no series for duration_second_bucket"),
    ],
)
async def test_metrics_that_give_no_evidence_page_and_never_promote(clock, prometheus, shop, fault, selectors, why):
    prometheus.fault = fault
    guard_on(prometheus, shop.url, "30s", **selectors)
    watched = await watch(clock, "shop")
    assert (watched.outcome, watched.causes, lines("rollbacks")) == ("inconclusive", ["stale_feed"], [])
    assert why in watched.reason
    assert why in watched.text


@pytest.mark.parametrize("interval_s", [15, 60])
async def test_a_baseline_that_ends_before_the_next_scrape_has_the_last_one(clock, prometheus, interval_s):
    prometheus.interval_s = interval_s
    guard_on(prometheus, duration="1s")
    watched = await watch(clock, "shop", deploy="true", baseline=3)
    assert watched.record.first(Baseline).counts["the metrics"].requests == 100 * interval_s


@pytest.mark.parametrize(("rollback", "outcome"), [(ROLLBACK, "rolled_back"), ("true", "rollback_failed")])
@pytest.mark.parametrize("is_probed", [True, False])
async def test_a_short_verification_waits_for_the_metrics_that_showed_the_fault(
    clock, prometheus, shop, is_probed, rollback, outcome
):
    prometheus.share, prometheus.interval_s = 0.9, 15
    guard_on(prometheus, shop.url if is_probed else None)
    assert (await watch(clock, "shop", verify=10, rollback=rollback, max_rate=1)).outcome == outcome


async def test_metrics_that_stop_being_scraped_never_promote(clock, prometheus):
    prometheus.stops_at = 1070
    guard_on(prometheus)
    watched = await watch(clock, "shop")
    assert (watched.outcome, watched.causes, "no new sample" in watched.reason) == (
        "inconclusive",
        ["stale_feed"],
        True,
    )


async def test_failing_probes_still_roll_back_while_prometheus_is_down(clock, prometheus, shop):
    prometheus.fault, shop.behaviours["v2"] = 503, 500
    shop.put_live("v2")
    guard_on(prometheus, shop.url)
    assert (await watch(clock, "shop")).outcome == "rolled_back"
