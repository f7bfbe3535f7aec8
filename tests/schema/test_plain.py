import json
import re
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest
from pydantic import TypeAdapter

from pitbird.assertions.expect import Expect
from pitbird.assertions.matchers import JSON, MISSING, NUMBER, STATUS, TEXT
from pitbird.assertions.records import RECORDS, TEXT_RECORDS
from pitbird.checks.flow import FlowSteps
from pitbird.checks.http import Http
from pitbird.checks.tcp import Turn
from pitbird.checks.types import TYPES
from pitbird.errors import InputError
from pitbird.fields import NO_FILES, Model
from pitbird.notify.channels import SENDERS
from pitbird.references import References
from pitbird.schema.credentials import credentials_in
from pitbird.schema.manifest import Manifest
from pitbird.schema.monitors import Monitor
from pitbird.schema.origins import origins_of
from pitbird.schema.plain import plain
from pitbird.schema.yaml_reader import read_yaml
from tests.schema.entries import KINDS, SPELLINGS, VALUES, made, valid_entries

ROOT = Path(__file__).parents[2]
TEXTS = [*SPELLINGS, "ok", "1.1", "1000.0", "0", "a&b c", "x 1.10 y", "https://shop.test/"]
NUMBERS = [0, 0.0004, 0.0006, 1, 1.0004, 1.1, 2.5, 5, 6, 12, 60, 1000, 5400, 12345, 9007199254740993]
DOCUMENTS = [*TEXTS, *NUMBERS, True, None, {}, [], [1.1], ["1.10"], [5, "5"], [True], {"a": 1.1}, {"5": 1}]
ANSWERS = {
    "status": [(STATUS, code) for code in (200, 204, 301, 404)],
    "json_values": [(JSON, value) for value in (*DOCUMENTS, MISSING)],
    "answers": [(subject, [text]) for subject in (RECORDS, TEXT_RECORDS) for text in TEXTS],
    **dict.fromkeys(("duration", "cert_days"), tuple((NUMBER, number) for number in NUMBERS)),
    **dict.fromkeys(("body", "headers", "final_url", "expect"), tuple((TEXT, text) for text in (*TEXTS, MISSING))),
}


def yaml(text):
    return read_yaml(text.encode(), lambda line, message: pytest.fail(message))


def verdicts(name, expectation):
    if isinstance(expectation, dict):
        return {key: verdicts(name, each) for key, each in expectation.items()}
    return expectation and [subject.first_unmet(expectation, actual) is None for subject, actual in ANSWERS[name]]


def meaning(value):
    """Every field, set or not, with an expectation as the verdicts that it gives."""
    if isinstance(value, (list, tuple)):
        return [meaning(item) for item in value]
    if isinstance(value, dict):
        return {key: meaning(item) for key, item in value.items()}
    if not isinstance(value, Model):
        return value
    judges = {"expect"} if isinstance(value, Turn) else set(ANSWERS) if isinstance(value, Expect) else set()
    fields = {name: verdicts(name, item) if name in judges else meaning(item) for name, item in value}
    if isinstance(value, Http):
        fields |= {"method": value.verb, "headers": value.headers or {}, "json_body": json.dumps(value.json_body)}
    return fields | ({"host": value.host.strip("[]")} if "host" in fields else {})


def filled(model):
    with suppress(InputError):
        return References(VALUES).fill(model)


def assert_survives_json(model):
    text = json.dumps(plain(model), allow_nan=False)
    for again in (type(model).model_validate_json(text), type(model).model_validate(yaml(text))):
        assert json.dumps(plain(again), sort_keys=True) == json.dumps(plain(model), sort_keys=True)
        assert meaning(again) == meaning(model)
        assert meaning(filled(again)) == meaning(filled(model))


def test_every_type_of_check_and_channel_is_generated():
    assert KINDS.keys() >= {*TYPES, *SENDERS}


@pytest.mark.parametrize("kind", KINDS)
def test_an_entry_means_the_same_after_a_trip_through_json(kind):
    for model in valid_entries(kind, Random(1)):
        assert_survives_json(model)


def test_every_entry_in_the_docs_means_the_same_after_a_trip_through_json():
    pages = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    blocks = [(ROOT / "examples/pitbird.yaml").read_text(), *re.findall(r"```yaml\n(.*?)```", pages, re.DOTALL)]
    wholes = {
        "expect": lambda part: {"monitors": {"it": {"http": "https://shop.test", **part}}},
        "outcomes": lambda part: {"monitors": {"it": {"flow": {"url": "https://shop.test", **part}}}},
        "rollback": lambda part: {"guards": {"it": {"url": "https://shop.test", **part}}},
    }
    # The others are CI workflows and descriptions for `analyze`.
    parts = [
        data
        for data in map(yaml, blocks)
        if data and isinstance(data, dict) and data.keys() <= {*wholes, *Manifest.model_fields}
    ]
    assert len(parts) > 10
    for part in parts:
        assert_survives_json(Manifest.model_validate(wholes.get(min(part), dict)(part)))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("{http: {url: 'http://a', method: get, headers: {}, body: null, insecure: false}}", {"http": "http://a"}),
        ("{ping: {host: a}, timeout: 60s, every: 1100ms}", {"ping": "a", "timeout": "1m", "every": "1.1s"}),
        (
            "{ping: a, fail_after: 2, notify: [], tags: 012}",
            {"ping": "a", "fail_after": 2, "notify": [], "tags": ["012"]},
        ),
        ("{tcp: {host: '::1', port: '${PORT}'}}", {"tcp": "[::1]:${PORT}"}),
        ("{tls: 'a:443', expect: {}}", {"tls": "a"}),
        (
            "{http: {url: 'http://a', max_body: 2048, json: {}}}",
            {"http": {"url": "http://a", "max_body": "2KiB", "json": {}}},
        ),
        (
            "{http: 'http://a', expect: {status: {one_of: [200, 3XX]}, body: [{equals: 1.0}], duration: {lt: 0.5s}}}",
            {"http": "http://a", "expect": {"status": [200, "3xx"], "body": "1.0", "duration": {"lt": "500ms"}}},
        ),
        (
            "{http: 'http://a', expect: {json: {$.a: 5, $.b: '5', $.c: 012, $.d: 1.10}}}",
            {
                "http": "http://a",
                "expect": {"json": {"$.a": 5, "$.b": "5", "$.c": "012", "$.d": {"equals": {"$unquoted": "1.10"}}}},
            },
        ),
    ],
)
def test_a_meaning_has_one_short_spelling(written, expected):
    assert plain(Monitor.model_validate(yaml(written))) == expected


def test_shared_steps_are_a_list():
    steps = [{"press": "Enter"}, {"use": "sign-in", "with": {"USER": "ana"}}]
    assert plain(TypeAdapter(FlowSteps).validate_python(steps)) == steps


def nested(depth, wrap):
    value = {"click": {"css": "a"}}
    for _ in range(depth):
        value = wrap(value)
    return value


ODD = [
    *(
        "",
        " ",
        "\0",
        "a\0b",
        "\ud800",
        "é\udfff.test",
        "http://\ud800/",
        "http://a/\ud800",
        "$.\ud800",
        "${",
        "${A}",
        "~\0",
    ),
    *(
        "9" * 5000,
        "9" * 400 + "s",
        "1e999",
        "²",
        "٣",
        "a" * 5000,
        "[",
        "../a",
        "http://[",
        "a@[",
        "(" * 3000,
        "otpauth://[",
    ),
    *("² * * * *", "*/0 * * * *", "9" * 30 + " * * * *", "$[" + "9" * 400 + "]", "$[?@.a==1e999]", "$" + "[?@" * 500),
    *(None, True, 0, -1, 10**400, -(10**400), 1e308, 1e-320, float("nan"), float("inf"), [], {}, [None], [[]], [{}]),
    *({"\ud800": 1}, {"": None}, {"equals": {}}, {"lt": []}, {"lt": 10**400}, {"length": [{}, 1]}, [{"lt": 1}, 1]),
    nested(900, lambda inner: [inner]),
    nested(900, lambda inner: {"length": inner}),
    nested(400, lambda inner: {"optional": [inner]}),
]


def places(data):
    for key in data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ():
        yield data, key
        yield from places(data[key])


@pytest.mark.parametrize("kind", KINDS)
def test_odd_json_is_refused_with_a_value_error_or_else_can_be_stored(kind):
    (model, shape), random, refused = KINDS[kind], Random(2), 0
    for _ in range(600):
        data = json.loads(json.dumps(made(shape, random)))
        holder, key = random.choice(list(places(data)))
        holder[key] = random.choice(ODD)
        try:
            valid = model.model_validate(data, context=NO_FILES)
        except ValueError:
            refused += 1
            continue
        stored = json.dumps(plain(valid), allow_nan=False, ensure_ascii=False).encode()
        assert plain(model.model_validate_json(stored, context=NO_FILES)) == plain(valid)
        if kind not in ("guard", "job"):
            origins_of(valid, References(VALUES))
            credentials_in(plain(valid))
    assert 0 < refused < 600


@pytest.mark.parametrize("mode", ["validation", "serialization"])
def test_the_json_schema_describes_flows_and_durations(mode):
    described = Manifest.model_json_schema(mode=mode)["$defs"]
    assert "optional" in described["FlowStep"]["properties"]
    assert '"string"' in json.dumps(described["Monitor"]["properties"]["every"])
