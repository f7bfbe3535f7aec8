import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitbird.egress.messages import Timings
from pitbird.errors import InputError, UnavailableError
from pitbird.reasons import Reason
from pitbird.runs.history import compaction
from pitbird.runs.history.blocks import CODES, REASONS
from pitbird.runs.history.rollup import Rollup
from pitbird.runs.history.tables import sample_inbox
from tests.history.rig import DAY, HOUR, moment

PERCENTS = (50, 90, 95, 99)


@given(st.lists(st.lists(st.floats(1e-6, 3600), min_size=1, max_size=60), min_size=1, max_size=5))
def test_percentiles_of_merged_rollups_are_within_two_percent(parts):
    merged = Rollup()
    for durations in parts:
        part = Rollup()
        part.add((0, CODES[Reason.OK], duration, -1, -1, -1, -1, -1) for duration in durations)
        merged.merge(part.pack())
    ordered = sorted(duration for part in parts for duration in part)
    exact = [ordered[math.ceil(percent * len(ordered) / 100) - 1] for percent in PERCENTS]
    assert merged.percentiles(*PERCENTS) == pytest.approx(exact, rel=0.02)
    assert (merged.count, merged.total) == (len(ordered), pytest.approx(sum(ordered)))


def test_a_bucket_holds_more_than_two_bytes_can_count():
    rollup = Rollup()
    rollup.add([(0, CODES[Reason.OK], 0.1, -1, -1, -1, -1, -1)])
    for _ in range(20):
        rollup.merge(rollup.pack())
    assert list(rollup.buckets.values()) == [2**20]


def test_each_reason_has_a_code_of_its_own():
    assert set(REASONS.values()) == set(Reason)


def test_results_without_a_whole_answer_have_no_latency(history):
    history.check(duration=0.1, timings=Timings(0.01, 0.02, 0.03, 0.04))
    history.check(Reason.STATUS, duration=0.3)
    for reason, duration in ((Reason.TIMEOUT, 10), (Reason.CONNECT, 0.001), (Reason.LATE, 5), (Reason.OK, 0)):
        history.check(reason, duration=duration)
    latency = history.report("uptime").latency
    assert (latency.results, latency.count, latency.min_ms, latency.mean_ms, latency.max_ms) == (6, 2, 100, 200, 300)
    assert dict(latency.phases) == {"dns_ms": 10, "connect_ms": 20, "tls_ms": 30, "first_byte_ms": 40}


def test_reports_stay_the_same_as_samples_move_from_inbox_to_shards_to_rollups(history):
    history.add("neighbour")
    history.check(Reason.DNS, duration=9, name="neighbour", message="not mine")
    for number in range(8):
        history.check(times=10, duration=0.125 * (number + 1), timings=Timings(0.5, 0.25, 0, 0.125))
        history.check(Reason.STATUS, times=2, message=f"got 50{number}")
        if number == 3:
            history.roll_up()
    asked = {"start": "2027-03-01", "to": "2027-03-01T01:50:00Z"}

    def reports():
        first = history.report("results", limit=7, **asked)
        pages = [history.report(what, **asked).items for what in ("results", "failures")]
        latencies = [history.report("uptime", **asked), *history.report("series", by="hour", **asked).items]
        figures = [one.latency.model_dump(exclude={"to"}) for one in latencies]
        return pages, first.next, figures, [row.recent for row in history.report("uptimes", recent=50).items]

    before = reports()
    assert before[2][0]["results"] == 96
    assert before[3] == [(["down"] * 2 + ["up"] * 10) * 4 + ["down"] * 2, ["down"]]
    history.tidy()
    assert reports() == before
    history.roll_up()
    assert reports() == before
    assert history.rows()["sample_inbox"] == history.rows()["sample_shards"] == 0


def test_latency_says_what_it_covers_when_the_range_cuts_a_rollup(history):
    history.samples(*((history.clock.now + minute * 60, Reason.OK, 0.1) for minute in range(3 * 24 * 60)))
    history.clock.now += 3 * DAY
    history.roll_up()

    def covered():
        latency = history.report("uptime", start="2027-03-01T22:20:00Z", to="2027-03-03T01:10:00Z").latency
        return latency.start, latency.to, latency.count

    assert covered() == (moment("2027-03-01T22:00:00Z"), moment("2027-03-03T02:00:00Z"), 28 * 60)
    days = history.report("series", by="day", start="2027-03-01", to="2027-03-03", timezone="America/New_York").items
    assert [day.latency.count for day in days] == [1440, 1440, 1440 - 5 * 60]
    history.clock.now += 20 * DAY
    history.tidy()
    assert covered() == (moment("2027-03-01T00:00:00Z"), moment("2027-03-04T00:00:00Z"), 3 * 1440)
    hours = history.report("series", by="hour", start="2027-03-01", to="2027-03-01").items
    assert [hour.latency for hour in hours] == [None] * 24


def test_a_short_series_is_by_the_minute_and_a_long_one_is_refused(history):
    history.check(times=4, every=30, duration=0.25)
    history.check(Reason.TIMEOUT, times=2, every=30, duration=10)
    buckets = history.report("series", start="2027-03-01").items
    assert [(one.uptime, one.latency.p50_ms) for one in buckets] == [(1, 250), (1, 250), (0, None)]
    with pytest.raises(InputError, match="more than 1500 hours"):
        history.report("series", start="2020-01-01", by="hour")


def test_the_window_holds_three_hours_and_at_least_200_results(history):
    history.add("rare")
    for _ in range(12):
        now = history.clock.now
        history.samples(*((now + second, Reason.OK, 0.1) for second in range(0, 1800, 5)))
        history.samples(*((now + second, Reason.OK, 0.1) for second in range(0, 1800, 72)), name="rare")
        history.clock.now += 900
        history.roll_up()
    oldest = history.report("results", to="2027-03-01T03:10:00Z", limit=1000).items[-1]
    assert history.clock.now - oldest.at == 3 * HOUR
    assert len(history.report("results", "rare", limit=1000).items) == 200


def test_evidence_counts_repeats_and_keeps_the_newest_hundred(history):
    for number in range(110):
        history.check(Reason.STATUS, message=f"got {number}")
    history.roll_up()
    history.check(Reason.ASSERTION, times=150, message="x" * 900)
    newest, *older = history.report("failures", limit=1000).items
    assert (newest.count, newest.last_at - newest.first_at, len(newest.message)) == (150, 149 * 60, 500)
    assert [entry.message for entry in older] == [f"got {number}" for number in range(109, 10, -1)]


def test_a_block_of_a_newer_format_is_refused_untouched(history):
    with history.db.writing() as tx:
        tx.execute(sample_inbox.insert().values(samples=b"\x03new", failures=b"\x03"))
    with pytest.raises(UnavailableError, match="newer pitbird"):
        history.tidy()
    assert history.rows()["sample_inbox"] == 1


def test_one_write_rolls_up_several_shards_and_splits_none_that_could_stay_whole(history):
    names = [f"m{number}" for number in range(40)]
    shards = {compaction.shard_of(history.add(name)): name for name in names}
    for name in shards.values():
        for start in (0, 600):  # Two shards of this size fit in a batch.
            history.samples(*((history.clock.now + start + n, Reason.OK, 0.1) for n in range(600)), name=name)
            history.tidy()
    history.clock.now += 900
    for windows in (2, 3):
        with history.db.writing() as tx:
            assert compaction.roll_up(tx)
        assert (history.rows()["sample_windows"], history.rows()["sample_shards"]) == (windows, 2 * (3 - windows))
