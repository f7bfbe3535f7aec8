from pitbird.drift.carrying import Traced, carried, vouches_for
from pitbird.drift.compare import compare
from pitbird.drift.trace import Counts, Element, Page, Trace, Visit, digest

STEPS = ["fill", "click", "optional"]


def visit(number, documents, page, name=None):
    element = Element(role=digest("button"), name=digest(name), place=digest("")) if name else None
    seen = Page(structures=(digest(page),), form=digest(page), counts=Counts())
    return Visit(number=number, documents=documents, page=seen, element=element)


def login(app, *, first=0, form="form", button="Sign in", consent=False, forwards=0, via=("sso",), home=None, ms=100):
    """`first` is 1 for an app that has a step of its own before the provider's."""
    visits = [visit((1,), 1, f"{app} start", "SSO")] * first
    visits += [visit((first + 1,), first + 1, form, "User"), visit((first + 2,), first + 1, form, button)]
    visits += [visit((first + 3, 1), first + 2, "consent", "Allow")] * consent
    visits += [visit((), first + 2 + consent + forwards, home or f"{app} home")]
    trace = Trace(definition=digest(app), passed=True, hosts=(app, *via, app), visits=tuple(visits), waited_ms=ms)
    return Traced(["start"] * first + STEPS, trace)


CHANGES = [{"form": "new"}, {"button": "Log in"}, {"consent": True}, {"forwards": 1}, {"via": ("sso", "mfa")}]


def test_each_change_of_the_provider_and_its_undoing_is_carried_over_once():
    for change in CHANGES:
        for first in (0, 1):
            for was, now in (({}, change), (change, {})):
                before, after = login("portal", **was).trace, login("portal", **now)
                other, expected = login("wiki", first=first, **was), login("wiki", first=first, **now)
                assert compare(other.trace, expected.trace)
                assert carried(before, after, other) == expected.trace
                assert carried(before, after, expected) is None


def test_a_slower_source_does_not_hide_that_another_app_slows_down():
    trace = carried(login("portal").trace, login("portal", form="new", ms=5000), login("wiki"))
    assert [finding.type for finding in compare(trace, login("wiki", form="new", ms=5000).trace)] == ["timing"]


def test_an_edited_flows_run_is_vouched_for_only_if_it_met_nothing_new_of_its_own():
    change = {"consent": True, "via": ("sso", "mfa")}
    accepted, outdated = login("portal", **change), login("wiki").trace
    assert vouches_for(accepted, login("wiki", **change), outdated)
    for own in ({"home": "defaced"}, {"home": "portal home"}, {"via": ("sso", "other")}, {"button": "Pay"}):
        assert not vouches_for(accepted, login("wiki", **change | own), outdated)


def test_the_sources_own_page_is_not_carried_over_even_to_one_that_looks_the_same():
    assert carried(login("portal", home="a").trace, login("portal", home="b"), login("wiki", home="a")) is None


def test_a_flow_with_other_steps_pages_or_hosts_is_left_alone():
    before, after = login("portal").trace, login("portal", form="new")
    assert carried(before, after, login("wiki")._replace(steps=["a", "b", "c"])) is None
    assert carried(before, after, login("wiki", form="other")) is None
    assert carried(before, after, login("wiki", via=("other",))) is None
    assert carried(login("edited").trace, after, login("wiki")) is None
