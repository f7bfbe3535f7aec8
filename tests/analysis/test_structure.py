"""Design findings and the failure path."""

import pytest

from tests.analysis.incidents import automatic, report, rows


def weaknesses(**changes):
    return {finding["kind"]: finding for finding in report("", **changes)["design_findings"]}


def page(**limit):
    return {"signal": "error_rate", "to": "oncall", **limit}


def test_design_findings_need_no_events():
    analysis = report("")
    assert list(weaknesses()) == ["unwatched_band", "overlapping_authority", "unwatched_controller"]
    assert {row["class"] for row in analysis["classifications"]} == {"UNKNOWN"}
    assert not any(analysis["failure_path"].values())


def test_a_sound_design_has_no_findings():
    assert not weaknesses(
        controllers={"oncall": {"kind": "human", "watches": "canary"}},
        feedback={"FC-3": page(above="0.05")},
        coordination={"Rollback": "a lock"},
    )


def test_the_band_ends_at_the_first_page_whichever_way_the_limit_goes():
    assert "from 5% to 6%" in weaknesses(feedback={"FC-3": page(above="6%")})["unwatched_band"]["text"]
    falling = automatic(when={"signal": "error_rate", "below": "99%"})
    assert (
        "from 99% to 95%" in weaknesses(actions=falling, feedback={"FC-2": page(below="95%")})["unwatched_band"]["text"]
    )
    assert "unwatched_band" not in weaknesses(actions=falling, feedback={"FC-2": page(below="99.5%")})
    assert "no_page" in weaknesses(actions=falling)


def test_overlap_is_verified_only_where_authority_is_stated():
    stated = {
        "canary": {"kind": "automated", "authority": "rollback"},
        "oncall": {"kind": "human", "authority": "rollback"},
    }
    assert weaknesses()["overlapping_authority"]["confidence"] == "INFERRED"
    assert weaknesses(controllers=stated)["overlapping_authority"]["confidence"] == "VERIFIED"
    assert {one["authority_basis"] for one in report("", controllers=stated)["map"]["controllers"]} == {"stated"}


def test_an_action_that_its_controller_cannot_know_of_or_may_not_take_is_found():
    found = weaknesses(
        actions=automatic(by="oncall"), controllers={"oncall": {"kind": "human", "authority": "restart"}}
    )
    assert found["no_feedback"]["ids"] == ("CA-1",) and "no_authority" in found


@pytest.mark.parametrize(
    ("events", "origin"),
    [
        ("14:42 6%, 14:56 FC-1, 14:57 CA-1", "FC-1"),
        ("14:42 6%, 14:43 FC-1 value=1%, 14:57 CA-1", "FC-1"),
        ("14:42 6%, 14:43 FC-1, 14:57 CA-1", "CA-1"),
        ("14:42 6%, 14:50 9%, 14:59 FC-2", "CA-1"),
        ("14:42 9%, 14:55 FC-2, 14:57 CA-1", "CA-1"),
        ("14:41 FC-1, 14:42 6%, 14:57 CA-1", "CA-1"),
    ],
)
def test_the_origin_is_the_first_fault_or_the_feedback_behind_it(events, origin):
    assert report(events, actions=automatic(grace="10s"))["failure_path"]["origin"]["id"] == origin


def test_a_late_action_is_traced_to_its_late_feedback():
    steps = report("14:42 6%, 14:56 FC-1, 14:57 CA-1")["failure_path"]["propagation"]
    assert steps[0]["id"] == "FC-1" and "for want of FC-1" in steps[-1]["text"]


@pytest.mark.parametrize(
    ("last", "words", "confidence"),
    [
        ("", "Nothing shows whether", "UNKNOWN"),
        ("14:50 1%", "any more: at 14:50", "VERIFIED"),
        ("14:50 7%", "had not recovered", "VERIFIED"),
    ],
)
def test_only_a_reading_shows_a_recovery(last, words, confidence):
    recovery = report(f"14:42 6%, 14:43 CA-1,{last}")["failure_path"]["recovery"]
    assert words in recovery["text"] and recovery["confidence"] == confidence


@pytest.mark.parametrize(
    ("events", "words"),
    [
        ("14:42 6%, 14:43 CA-1, 14:55 9%, 14:55 FC-2, 14:57 CA-2", "Nothing shows whether"),
        ("14:42 6%, 14:50 1%, 14:57 CA-1", "over before that: at 14:50"),
        ("14:42 6%, 14:43 CA-1, 14:45 1%, 14:59 2%", "any more: at 14:45"),
    ],
)
def test_a_reading_speaks_only_of_the_actions_before_it(events, words):
    assert words in report(events)["failure_path"]["recovery"]["text"]


def test_of_several_incidents_the_path_follows_the_one_with_the_fault():
    path = report("10:00 6%, 10:01 CA-1, 10:02 1%, 12:00 6%, 12:30 CA-1, 12:31 1%, 13:00 7%")["failure_path"]
    assert path["proximate_trigger"]["text"].startswith("At 12:00")
    recovery = path["recovery"]["text"]
    assert "at 12:30." in recovery and "any more: at 12:31" in recovery and "later: at 13:00" in recovery


def test_with_no_fault_the_path_follows_the_last_incident_that_was_acted_on():
    path = report("10:00 6%, 10:01 1%, 12:00 6%, 12:01 CA-1, 12:02 1%, 13:00 6%, 13:01 1%")["failure_path"]
    assert path["origin"] is None and path["proximate_trigger"]["text"].startswith("At 12:00")


def test_a_false_alarm_is_traced_to_its_feedback_and_is_no_recovery():
    path = report("14:42 1%, 14:42 FC-1 value=6%, 14:43 CA-1, 14:44 1%")["failure_path"]
    assert "misled by FC-1" in path["propagation"][-1]["text"] and path["recovery"] is None


def test_a_late_page_does_not_explain_a_slow_answer_to_it():
    analysis = report("14:00 9%, 14:00 CA-1 result=failed, 14:10 FC-2, 14:40 CA-2")
    step = analysis["failure_path"]["propagation"][-1]
    assert step["id"] == "CA-2" and "FC-2" not in step["text"]


def test_a_silent_channel_explains_nothing_if_another_delivered():
    second = {"FC-3": {"signal": "error_rate", "to": "canary", "every": "1m", "grace": "5m"}}
    analysis = report("14:41 FC-3, 14:42 6%, 14:43 FC-1, 14:57 CA-1", feedback=second)
    assert rows(analysis)["FC-3"]["class"] == "MISSING" and analysis["failure_path"]["origin"]["id"] == "CA-1"
