import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.analysis.incidents import CORRECT, automatic, report, rows, verdict


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ("14:42 6%, 14:43 CA-1", (CORRECT, "VERIFIED")),
        ("14:42 CA-1, 14:42 6%", (CORRECT, "VERIFIED")),
        ("14:42 6%, 14:44 CA-1", (CORRECT, "INFERRED")),
        ("14:42 6%, 14:44:01 6%, 14:44:01 CA-1", ("LATE", "INFERRED")),
        ("14:42 6%, 14:50 7%, 14:57 CA-1", ("LATE", "VERIFIED")),
        ("14:42 6%, 14:57 CA-1", ("LATE", "INFERRED")),
        ("14:42 6%, 14:50 7%, 14:52 1%, 14:57 CA-1", ("LATE", "VERIFIED")),
        ("14:40 2%, 14:41 CA-1, 14:50 6%", ("EARLY", "VERIFIED")),
        ("14:41 CA-1, 14:50 6%", ("EARLY", "INFERRED")),
        ("14:42 6%, 14:57 7%", ("MISSING", "INFERRED")),
        ("14:40 5%, 14:41 CA-1", ("WRONG", "VERIFIED")),
        ("14:00 2%, 14:41 CA-1", ("WRONG", "INFERRED")),
        ("14:42 6%, 14:43 1%, 14:57 CA-1", ("WRONG", "INFERRED")),
        ("14:42 6%, 14:43 CA-1, 14:45 1%, 14:59 CA-1", ("WRONG", "INFERRED")),
        ("14:42 6%, 14:43 CA-1 result=failed", ("WRONG", "VERIFIED")),
        ("14:42 6%, 14:42:30 CA-1 result=failed, 14:43 CA-1", (CORRECT, "VERIFIED")),
        ("14:42 6%, 14:43 CA-1 result=unknown", ("UNKNOWN", "UNKNOWN")),
        ("14:41 CA-1", ("UNKNOWN", "UNKNOWN")),
        ("14:41 CA-1, 14:50 1%", ("UNKNOWN", "UNKNOWN")),
        ("14:42 6%, 14:43 7%", ("UNKNOWN", "UNKNOWN")),
        ("14:42 6%, 14:43 1%, 14:59 1%", (CORRECT, "VERIFIED")),
        ("14:42 6%, 14:43 CA-2, 14:59 6%", (CORRECT, "VERIFIED")),
        ("14:00 CA-2, 14:42 6%, 14:59 6%", ("MISSING", "INFERRED")),
        ("14:42 1%, 14:59 2%", (CORRECT, "INFERRED")),
        ("14:00 6%, 14:01 CA-1, 14:05 1%, 14:42 6%, 14:57 6%", ("MISSING", "INFERRED")),
        ("14:00 6%, 14:01 1%, 14:42 6%, 14:43 CA-1", (CORRECT, "VERIFIED")),
        ("14:42 9%, 14:50 condition=CA-1 holds=true, 14:51 CA-1", (CORRECT, "VERIFIED")),
    ],
)
def test_an_action_is_classed_against_its_condition(events, expected):
    assert verdict("CA-1", events) == expected


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ("14:55 9%, 14:55 FC-2, 14:57 CA-2", CORRECT),
        ("14:00 9%, 14:30 FC-2, 14:32 CA-2", CORRECT),
        ("14:00 9%, 14:00 FC-2, 14:15 FC-2, 14:16 CA-2", "LATE"),
        ("14:00 9%, 14:00 FC-2, 14:30 9%", "MISSING"),
        ("14:00 9%, 14:00 CA-1, 14:01 FC-2, 14:30 9%", CORRECT),
        ("14:00 9%, 14:00 FC-2, 14:02 1%, 14:30 1%", CORRECT),
        ("14:00 9%, 14:30 9%", CORRECT),
        ("14:00 6%, 14:03 CA-2", "UNKNOWN"),
    ],
)
def test_an_action_with_no_condition_is_classed_against_its_page(events, expected):
    assert verdict("CA-2", events)[0] == expected


@pytest.mark.parametrize(
    ("channel", "events", "expected"),
    [
        ("FC-2", "14:55 9%, 14:55 FC-2", (CORRECT, "VERIFIED")),
        ("FC-2", "14:40 9%, 14:50 9%, 14:55 FC-2", ("LATE", "VERIFIED")),
        ("FC-2", "14:40 6%, 14:40 FC-2, 14:55 9%", ("EARLY", "VERIFIED")),
        ("FC-2", "14:40 9%, 14:55 9%", ("MISSING", "INFERRED")),
        ("FC-2", "14:40 9%, 14:40 FC-2 result=failed", ("MISSING", "VERIFIED")),
        ("FC-2", "14:40 6%, 14:40 FC-2", ("WRONG", "VERIFIED")),
        ("FC-2", "14:40 FC-2", ("UNKNOWN", "UNKNOWN")),
        ("FC-1", "14:42 6%, 14:43 FC-1, 14:57 CA-1", (CORRECT, "VERIFIED")),
        ("FC-1", "14:42 6%, 14:56 FC-1, 14:57 CA-1", ("LATE", "INFERRED")),
        ("FC-1", "14:41 FC-1, 14:42 6%, 14:57 6%", ("MISSING", "INFERRED")),
        ("FC-1", "14:42 6%, 14:42 FC-1 value=1%", ("WRONG", "VERIFIED")),
        ("FC-1", "14:42 6%, 14:43 FC-1 value=6.5%", (CORRECT, "VERIFIED")),
        ("FC-1", "14:41 1%, 14:42 6%, 14:42:30 FC-1 value=1%", (CORRECT, "VERIFIED")),
        ("FC-1", "14:00 FC-1, 14:30 FC-1", (CORRECT, "INFERRED")),
        ("FC-1", "14:42 6%, 14:57 6%", ("UNKNOWN", "UNKNOWN")),
        ("FC-1", "14:41 FC-1, 14:42 6%, 14:43 CA-1, 14:57 1%", ("UNKNOWN", "UNKNOWN")),
        ("FC-1", "14:42 6%, 14:43 CA-1, 14:50 FC-1", ("UNKNOWN", "UNKNOWN")),
        ("FC-1", "14:42 6%, 14:42 FC-1, 14:50 FC-1 value=1%, 14:55 7%", ("WRONG", "INFERRED")),
        ("FC-1", "14:41 1%, 14:42 FC-1 value=6%, 14:43 1%", ("WRONG", "INFERRED")),
    ],
)
def test_a_channel_is_classed_on_delivery_alone(channel, events, expected):
    assert verdict(channel, events) == expected


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ("14:00 FC-1, 14:01 FC-1, 14:02 FC-1", CORRECT),
        ("14:00 FC-1, 14:30 FC-1", "LATE"),
        ("14:00 FC-1, 14:30 1%", "MISSING"),
        ("14:00 1%, 14:30 1%", "MISSING"),
        ("14:00 FC-1, 14:01 ended=FC-1, 14:30 1%", CORRECT),
    ],
)
def test_in_a_complete_record_every_pause_of_a_channel_counts(events, expected):
    assert verdict("FC-1", events, complete=True) == (expected, "VERIFIED")


@pytest.mark.parametrize(
    "events",
    [
        "14:42 FC-1 value=6%, 14:43 CA-1",
        "14:00 1%, 14:42 FC-1 value=6%, 14:43 CA-1, 14:50 1%",
        "14:41 1%, 14:42 FC-1 value=6%, 14:42:30 CA-1, 14:43 6%",
        "14:41 1%, 14:42 FC-1 value=6%, 14:43 6%, 14:43 CA-1, 14:50 FC-1 value=1%",
    ],
)
def test_a_value_that_no_reading_contradicts_is_believed_but_does_not_vouch_for_its_own_timing(events):
    assert verdict("CA-1", events) == (CORRECT, "VERIFIED")
    assert verdict("FC-1", events) == (CORRECT, "INFERRED")


def test_a_complete_record_does_not_vouch_for_the_time_between_readings():
    assert verdict("CA-1", "14:00 1%, 14:01 1%", complete=True) == (CORRECT, "INFERRED")


def test_a_failed_attempt_is_not_hidden_by_a_later_one():
    row = rows(report("14:42 9%, 14:42 FC-2 result=failed note=bounced, 14:50 FC-2"))["FC-2"]
    assert row["class"] == "LATE" and "at 14:42, did not succeed (bounced)" in row["evidence"]


def test_an_absence_is_verified_only_with_a_complete_record_and_stated_authority():
    events, stated = "14:42 6%, 14:57 7%", {"canary": {"kind": "automated", "authority": "Rollback"}}
    assert (
        verdict("CA-1", events, complete=True) == verdict("CA-1", events, controllers=stated) == ("MISSING", "INFERRED")
    )
    assert verdict("CA-1", events, complete=True, controllers=stated) == ("MISSING", "VERIFIED")


def test_an_action_outside_its_controllers_authority_is_wrong():
    advisor = {"canary": {"kind": "automated", "authority": []}}
    assert verdict("CA-1", "14:42 6%, 14:43 CA-1", controllers=advisor) == ("WRONG", "VERIFIED")


def test_a_stated_grace_replaces_the_default_and_an_actions_own_comes_first():
    events = "14:42 6%, 14:50 7%, 14:57 CA-1"
    assert verdict("CA-1", events, grace="14m") == (CORRECT, "VERIFIED")
    assert verdict("CA-1", events, grace="14m", actions=automatic(grace="0s")) == ("LATE", "VERIFIED")


def test_the_record_can_end_after_its_last_event():
    assert verdict("CA-1", "14:42 6%")[0] == "UNKNOWN"
    assert verdict("CA-1", "14:42 6%", until="15:00")[0] == "MISSING"


@pytest.mark.parametrize(
    ("limit", "fine", "bad"),
    [
        ({"below": "99.9%"}, "0.999", "99.5%"),
        ({"above": "0.7s"}, "700ms", "1.2s"),
        ({"above": "5.2%"}, "0.052", "150%"),
        ({"below": 3}, "3", "-1"),
        ({"above": 0}, "0", "1e3"),
    ],
)
def test_limits_go_both_ways_in_any_unit_and_the_limit_itself_is_fine(limit, fine, bad):
    changes = {
        "actions": automatic(when={"signal": "other", **limit}),
        "feedback": {"FC-3": {"signal": "other", "to": "canary", "every": "10s"}},
    }
    analysis = report(f"14:00 {fine} signal=other, 14:10 90%, 14:42 {bad} signal=other, 14:57 CA-1", **changes)
    row = rows(analysis)["CA-1"]
    assert (row["class"], row["delay_s"]) == ("LATE", 900) and "due by 14:43:10" in row["evidence"]


@pytest.mark.parametrize(
    ("events", "since", "until"),
    [
        ("23:52 6%, 0:07 CA-1", "23:52", "00:07"),
        ("00:07 CA-1, 23:52 6%", "23:52", "00:07"),
        ("17:00 1%, 23:52 6%, 00:07 CA-1, 08:00 1%", "23:52", "00:07"),
        (
            "2026-03-01T23:07:00Z CA-1, 2026-03-01T23:52+01:00 6%",
            "2026-03-01T23:52:00+01:00",
            "2026-03-02T00:07:00+01:00",
        ),
        ("2026-03-01T14:42 6%, 2026-03-01T14:57 CA-1", "2026-03-01T14:42:00", "2026-03-01T14:57:00"),
    ],
)
def test_times_may_cross_midnight_and_zones(events, since, until):
    analysis = report(events)
    question = analysis["confidence_summary"]["next_question"]
    assert (rows(analysis)["CA-1"]["delay_s"], question["from"], question["to"]) == (900, since, until)


HAPPENINGS = [
    "1%",
    "6%",
    "9%",
    "CA-1",
    "CA-2",
    "FC-1",
    "FC-2",
    "CA-1 result=failed",
    "FC-1 result=failed",
    "ended=FC-1",
    "FC-1 value=1%",
    "FC-1 value=9%",
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.integers(0, 30), st.sampled_from(HAPPENINGS), min_size=1), st.booleans(), st.randoms())
def test_order_never_matters_and_nothing_is_surer_than_its_premises(happenings, complete, random):
    events = [f"14:{minute:02} {what}" for minute, what in happenings.items()]
    analysis = report(",".join(events), complete=complete)
    assert analysis == report(",".join(random.sample(events, len(events))), complete=complete)
    for row in rows(analysis).values():
        assert (row["confidence"] == "UNKNOWN") == (row["class"] == "UNKNOWN")
        assert not (row["assumptions"] and row["confidence"] == "VERIFIED")
    origin = analysis["failure_path"]["origin"]
    assert bool(origin) == any(row["class"] not in (CORRECT, "UNKNOWN") for row in rows(analysis).values())
    if origin and origin["confidence"] == "VERIFIED":
        assert rows(analysis)[origin["id"]]["confidence"] == "VERIFIED"
