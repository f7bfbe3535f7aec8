import json
import time

import pytest

from pitbird.assertions.paths import json_of
from pitbird.errors import InputError
from tests.support.checking import run_check


async def test_steps_share_saved_values_and_cookies(site, monkeypatch):
    monkeypatch.setenv("cart", "from the environment")
    created = site.serve("/carts", '{"id": 42, "note": "a&b c"}', 201, {"Set-Cookie": "s=1", "X-Next": "/done"})
    site.serve("/carts/42", '<input value="csrf-1">')
    site.serve("/done", '{"cart": 42}')
    steps = [
        {
            "http": {"url": created, "method": "POST"},
            "save": {"cart": "$.id", "note": "$.note", "to": {"header": "x-next"}},
        },
        {"http": site.url + "/carts/${cart}?note=${note}", "save": {"csrf": {"body": 'value="(.*?)"'}}},
        {
            "http": {"url": site.url + "${to}", "json": {"cart": "${cart}", "csrf": "${csrf}"}},
            "expect": {"json": {"$.cart": "${cart}"}},
        },
    ]
    result = await run_check({"steps": steps})
    assert (result.status, result.message) == ("up", "3 of 3 steps passed")
    assert (site.seen[1].path, site.seen[1].headers["Cookie"]) == ("/carts/42?note=a%26b%20c", "s=1")
    assert json.loads(site.seen[2].body) == {"cart": 42, "csrf": "csrf-1"}


async def test_the_first_failing_step_is_named_and_ends_the_check(site):
    login = {"http": site.serve("/login", '{"token": "tok-123456"}'), "save": {"token": "$.token"}}
    echo = {"name": "me", "http": site.serve("/me", "bad tok-123456"), "expect": {"body": "ok"}}
    result = await run_check({"steps": [login, echo, {"http": site.serve("/never")}]})
    assert result.message == 'step 2 (me): body: expected "ok", got "bad ***"'
    assert len(site.seen) == 2


async def test_a_value_that_cannot_be_saved_is_down(site):
    result = await run_check({"steps": [{"http": site.serve("/", "{}"), "save": {"id": "$.id"}}]})
    assert (result.status, result.message) == ("down", "step 1: cannot save id: nothing at $.id")


async def test_a_saved_value_cannot_add_a_header_or_expand_a_reference(site, monkeypatch):
    monkeypatch.setenv("PRIVATE", "hunter2")
    save = {"http": site.serve("/", '{"a": "${PRIVATE}", "b": "x\\r\\nX-Evil: 1"}'), "save": {"a": "$.a", "b": "$.b"}}
    uses = [{"http": {"url": site.url, "headers": {"X-Value": f"${{{name}}}"}}} for name in "ab"]
    result = await run_check({"steps": [save, *uses]})
    assert [seen.headers["X-Value"] for seen in site.seen] == [None, "${PRIVATE}"]
    assert result.reason == "invalid"


async def test_a_name_used_before_it_is_saved_is_an_error_before_anything_runs(site):
    with pytest.raises(InputError, match=r"\$\{later\}"):
        await run_check(
            {"steps": [{"http": site.serve("/")}, {"http": site.url + "/${later}", "save": {"later": "$"}}]}
        )
    assert site.seen == []


async def test_one_deadline_covers_all_steps(site):
    steps = [{"http": site.serve("/")}, {"http": site.route("/hang", lambda request: request.hang())}]
    result = await run_check({"steps": steps, "timeout": "500ms"})
    assert (result.reason, result.message[:7]) == ("timeout", "step 2:")


async def test_the_time_that_reading_an_answer_takes_is_not_the_targets(site, monkeypatch):
    monkeypatch.setattr("pitbird.checks.steps.json_of", lambda *given: time.sleep(2) or json_of(*given))
    first = {"http": site.serve("/", json.dumps(["item"] * 50_000)), "save": {"a": "$[0]", "b": "$[1]"}}
    result = await run_check({"steps": [first, {"http": site.serve("/item")}], "timeout": "2s", "degraded_after": "2s"})
    assert result.status == "up"


@pytest.mark.parametrize("kind", ["steps", "http"])
@pytest.mark.parametrize(
    ("limit", "reason"),
    [({"degraded_after": "100ms"}, "slow"), ({"expect": {"duration": {"lt": "100ms"}}}, "assertion")],
)
async def test_a_stall_while_an_answer_is_judged_does_not_excuse_a_slow_target(site, monkeypatch, kind, limit, reason):
    monkeypatch.setattr("pitbird.checks.http.judge_response", lambda *given: time.sleep(1))
    url = site.route("/", lambda request: (time.sleep(0.8), request.reply()))
    result = await run_check({kind: [{"http": url}] if kind == "steps" else url} | limit)
    assert result.reason == reason


async def test_saving_too_much_in_all_is_unknown(site):
    step = {"http": site.serve("/", json.dumps("x" * 1_000_001)), "save": {"a": "$"}}
    result = await run_check({"steps": [step, step]})
    assert (result.status, result.message) == ("unknown", "step 2: cannot save a: a run saves up to 2 MB in all")
