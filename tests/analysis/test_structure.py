"""Design findings and the failure path."""

import pytest

from tests.analysis.incidents import automatic, report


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
