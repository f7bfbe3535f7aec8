import pytest

from tests.support.checking import run_check

BODY = """{"db": "down", "n": 5, "load": 0.5, "text": "5", "on": true, "none": null, "zip": "012345", "sha": "1234e56",
"version": "1.10", "tags": ["a", "b"], "items": [{"ok": true}, {"ok": false}], "map": {"a": 1, "b": 2}, "empty": []}"""


@pytest.fixture
def judged(site):
    url = site.serve("/", BODY, headers={"Content-Type": "application/json", "X-Build": "012345"})

    async def judged(expect):
        result = await run_check(f"{{http: '{url}', expect: {{{expect}}}}}")
        return None if result.status == "up" else result.message

    return judged


@pytest.mark.parametrize(
    ("expectation", "failure"),
    [
        ("$.db: down", None),
        ("$.db: ok", '$.db: expected "ok", got "down"'),
        ("$.n: 5.0", None),
        ("$.n: '5'", '$.n: expected "5", got 5'),
        ("$.text: 5", '$.text: expected 5, got "5"'),
        ("$.on: true", None),
        ("$.on: 1", "$.on: expected 1, got true"),
        ("$.none: null", None),
        ("$.none: {exists: true}", None),
        ("$.gone: null", "$.gone: expected null, got nothing"),
        ("$.zip: 012345, $.sha: 1234e56, $.version: 1.10", None),
        ("$.gone: {exists: false}", None),
        ("$.db: {exists: false}", '$.db: expected nothing, got "down"'),
        ("$.gone: {not_equals: x}", '$.gone: expected anything but "x", got nothing'),
        ("$.gone: {not_contains: x}", '$.gone: expected not to contain "x", got nothing'),
        ("$.load: {gt: 0.1, lt: 0.85, le: 0.5, ge: 0.5}", None),
        ("$.load: [{gt: 0.1}, {lt: 0.5}]", "$.load: expected less than 0.5, got 0.5"),
        ("$.text: {gt: 4}", None),
        ("$.on: {gt: 0}", "$.on: expected more than 0, got true"),
        ("$.db: {lt: 1}", '$.db: expected less than 1, got "down"'),
        ("$.db: {one_of: [ok, slow]}", '$.db: expected one of ["ok", "slow"], got "down"'),
        ("$.db: {matches: ^d.wn$, not_matches: ok, contains: ow, length: 4}", None),
        ("$.db: {not_matches: own}", '$.db: expected not to match /own/, got "down"'),
        ("$.tags: [a, b]", None),
        ("$.tags: {contains: a, not_contains: c, length: {ge: 2}}", None),
        ("$.tags: {length: 1}", "$.tags: expected length 1, got length 2"),
        ("$.n: {not_contains: x}", '$.n: expected not to contain "x", got 5'),
        ("$.map: {equals: {b: 2, a: 1}, contains: {a: 1}}", None),
        ("$.map: {equals: {a: 1}}", '$.map: expected {"a": 1}, got {"a": 1, "b": 2}'),
        ("'$.items[*].ok': true", "$.items[*].ok: expected true, got false"),
        ("'$.empty[*].ok': true", "$.empty[*].ok: expected true, got nothing"),
        ("'$.items[?@.ok == false]': {exists: true}", None),
    ],
)
async def test_a_json_failure_says_what_was_expected_and_what_came(judged, expectation, failure):
    assert await judged(f"json: {{{expectation}}}") == failure


async def test_headers_keep_their_spelling_and_a_missing_one_fails(judged):
    assert await judged("headers: {x-build: 012345, CONTENT-TYPE: {contains: json}, server-x: {exists: false}}") is None
    assert await judged("headers: {x-build: 12345}") == 'header x-build: expected 12345, got "012345"'
    assert "got nothing" in await judged("headers: {x-gone: {not_contains: a}}")


async def test_a_reference_stands_for_text_or_a_number(judged, monkeypatch):
    monkeypatch.setenv("FIVE", "5")
    assert await judged("json: {$.n: '${FIVE}', $.text: '${FIVE}', $.load: {lt: '${FIVE}'}}") is None


async def test_a_body_that_is_one_json_string_is_not_parsed_twice(site):
    assert (await run_check({"http": site.serve("/", '"[1]"'), "expect": {"json": {"$": "[1]"}}})).status == "up"


async def test_a_body_equals_without_its_line_break(site):
    assert (await run_check({"http": site.serve("/", "OK\r\n"), "expect": {"body": "OK"}})).status == "up"


async def test_a_pattern_that_would_backtrack_for_ever_ends(site):
    result = await run_check({"http": site.serve("/", "a" * 100_000 + "!"), "expect": {"body": {"matches": "^(a+)+$"}}})
    assert result.reason == "assertion"


async def test_a_pattern_in_a_path_is_linear_too(site):
    url = site.serve("/", '[{"n": "%s!"}, {"n": "aa"}]' % ("a" * 200))
    paths = {"$[?match(@.n,'(a|aa)+')].n": "aa", "$[?search(@.n,'!')].n": {"length": 201}}
    assert (await run_check({"http": url, "expect": {"json": paths}})).status == "up"


async def test_null_matches_no_pattern(judged):
    assert await judged("json: {$.none: {matches: .+}}") == "$.none: expected to match /.+/, got null"


async def test_json_past_the_depth_limit_is_unknown(site):
    result = await run_check({"http": site.serve("/", "[" * 200 + "]" * 200), "expect": {"json": {"$..x": 1}}})
    assert (result.status, result.message) == ("unknown", "the JSON is nested more than 64 levels deep")
