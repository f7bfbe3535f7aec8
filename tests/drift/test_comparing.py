import pytest
from pydantic import ValidationError

from pitbird.drift.baselines import Baseline
from pitbird.drift.compare import compare
from pitbird.drift.score import Finding, score
from pitbird.drift.trace import Counts, Element, Page, Trace, Visit, digest


def page(name, **counts):
    return Page(structures=[digest(name)], form=digest(name), counts=Counts(**counts))


def element(role="button", name="a", healed=False):
    return Element(role=digest(role), name=digest(name), place=digest("place"), healed=healed)


LOGIN = Visit(number=(1,), documents=1, page=page("login", fields=2), element=element())
MFA = Visit(number=(2, 1), documents=2, page=page("mfa", fields=1, required_fields=1), element=element("textbox"))
END = Visit(number=(), documents=2, page=page("home"))


def trace(*visits, hosts="app", waited_ms=400, passed=True):
    return Trace(
        definition=digest(""), passed=passed, hosts=hosts.split(), visits=visits or (LOGIN, END), waited_ms=waited_ms
    )


def changed(visit, **changes):
    return visit.model_copy(update=changes)


def messages(baseline, run, failure=None):
    return [finding.message for finding in compare(baseline, run, failure)]


@pytest.mark.parametrize(
    ("before", "now", "severities"),
    [
        ("app idp app", "app idp app", []),
        ("app idp app", "staging idp staging", []),
        ("app idp app", "app other app", [70]),
        ("app idp app", "app", [40]),
        ("app a b app", "app b a app", [40]),
    ],
)
def test_a_new_host_weighs_more_than_another_change_of_the_chain(before, now, severities):
    assert [finding.severity for finding in compare(trace(hosts=before), trace(hosts=now))] == severities


@pytest.mark.parametrize(
    ("before", "now", "is_drift"), [(100, 1099, False), (100, 1100, True), (900, 2700, False), (900, 2701, True)]
)
def test_timing_drift_is_over_three_times_and_a_second_slower(before, now, is_drift):
    assert bool(compare(trace(waited_ms=before), trace(waited_ms=now))) is is_drift


@pytest.mark.parametrize(
    ("visits", "message"),
    [
        ([changed(LOGIN, element=element(name="b")), END], "step 1: the button's name changed"),
        ([changed(LOGIN, element=element("link")), END], "step 1: the button's role changed to link"),
        (
            [changed(LOGIN, element=element(healed=True)), END],
            "step 1: the button no longer matches its target, and was found by its place",
        ),
        ([LOGIN, MFA, changed(END, documents=3)], "a page with one new required field appeared after step 1"),
        ([LOGIN, changed(END, documents=3)], "one page appeared after the last step"),
        ([LOGIN, changed(END, page=page("new", buttons=2))], "the last page's structure changed (two more buttons)"),
    ],
)
def test_each_change_is_one_finding_in_plain_words(visits, message):
    assert messages(trace(), trace(*visits)) == [message]


def test_a_page_that_is_gone_is_drift():
    assert messages(trace(LOGIN, MFA, END), trace()) == ["a page with one required field vanished after step 1"]


def test_a_failed_run_is_not_blamed_for_what_it_never_reached():
    failed = trace(LOGIN, changed(END, page=None), hosts="app", waited_ms=60_000, passed=False)
    assert messages(trace(LOGIN, MFA, END, hosts="app idp app"), failed, "it broke") == ["it broke"]


@pytest.mark.parametrize(
    ("severities", "is_login", "expected"),
    [
        ([], True, (0, "healthy")),
        ([30], False, (30, "warning")),
        ([50], False, (50, "warning")),
        ([50], True, (60, "critical")),
        ([30, 60, 50], True, (72, "critical")),
        ([90], True, (100, "critical")),
    ],
)
def test_the_score_is_the_highest_finding_and_more_for_a_login(severities, is_login, expected):
    drift = score([Finding(type="dom", severity=severity, message="") for severity in severities], is_login=is_login)
    assert (drift.severity, drift.level) == expected


def test_every_text_in_a_baseline_is_a_hash_or_a_host_name():
    def maps_in(schema):
        if isinstance(schema, dict):
            yield schema
        for inner in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
            yield from maps_in(inner)

    parts = list(maps_in(Baseline.model_json_schema()))
    assert {part.get("pattern") for part in parts if part.get("type") == "string"} == {
        "^[0-9a-f]{64}$",
        "^[a-z0-9_.:*-]{1,255}$",
    }
    assert {part["additionalProperties"] for part in parts if part.get("type") == "object"} == {False}


def test_a_url_is_no_host_and_a_failed_run_no_baseline():
    with pytest.raises(ValidationError) as refusal:
        trace(hosts="shop.test/private")
    assert "private" not in str(refusal.value)
    with pytest.raises(ValidationError, match="never a baseline"):
        Baseline(version=1, trace=trace(passed=False))
