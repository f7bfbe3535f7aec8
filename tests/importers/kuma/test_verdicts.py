"""What Kuma would say of an answer, the imported expectation says too."""

import json

import pytest

from pitbird.assertions.expect import Expect
from pitbird.assertions.matchers import JSON, MISSING, TEXT
from pitbird.assertions.paths import select
from pitbird.assertions.records import RECORDS, TEXT_RECORDS
from pitbird.references import References
from pitbird.schema.manifest import load_manifest
from tests.importers.kuma.rig import OUTPUT, imported

DOCUMENT = {
    "status": "ok",
    "ready": True,
    "code": 200,
    "version": "1.10",
    "none": None,
    "load": "0.5",
    "db-main": {"lag": 3},
    "parts": [{"name": "db", "up": True, "ms": 4}, {"name": "a and b", "up": False, "ms": 90}],
    "zones": [{"id": "eu", "hosts": [{"up": True}, {"up": False, "error": "full"}]}],
}


def expect_of(**row) -> Expect:
    """As it is read back from the manifest."""
    result = imported(monitor=[{"name": "it", "url": "https://a.example", "hostname": "a.example"} | row])
    assert result.items[0].definition, result.items[0].notes
    return load_manifest(OUTPUT).monitors["it"].expect


@pytest.mark.parametrize(
    ("keyword", "found_in", "not_in"),
    [
        ("Hello, world", "<p>Hello, world</p>", "hello,world"),
        ('"status":"ok"', '{\n "status" : "ok"\n}', '{"status": "okay", "a": "ok"}'),
        ('"errors":[]', '{"errors": [ ]}', '{"errors": [1]}'),
        ('"url":"a/b.c"', r'{"url": "a\/b.c"}', '{"url": "a/bxc"}'),
        ("zurück", json.dumps(["zurück"]), "zuruck"),
        ("${price}", "${price}", "price"),
    ],
)
@pytest.mark.parametrize("is_inverted", [0, 1])
def test_a_keyword_is_found_however_the_json_is_spaced_or_escaped(keyword, found_in, not_in, is_inverted):
    body = References().fill(expect_of(type="keyword", keyword=keyword, invert_keyword=is_inverted)).body
    passes = [TEXT.first_unmet(body, text) is None for text in (found_in, not_in)]
    assert passes == [not is_inverted, bool(is_inverted)]


QUERIES = [
    ("status", "==", "ok", True),
    ("$.status", "!=", "ok", False),
    ("status", "contains", "k", True),
    ("ready", "==", "true", True),
    ("ready", "!=", "true", False),
    ("code", "==", "200", True),
    ("code", "==", "200.0", False),
    ("code", "contains", "20", True),
    ("version", "==", "1.10", True),
    ("load", "<", "1", True),
    ("none", "!=", "x", False),
    ("missing", "!=", "x", False),
    ("`db-main`.lag", ">=", "4", False),
    ('$."db-main".lag', "<=", "3", True),
    ("parts[-1].ms", ">", "50", True),
    ("parts[name='db'].up", "==", "true", True),
    ('parts[name="a and b" and ms>5].up', "==", "true", False),
    ("$count(parts)", "==", "2", True),
    ("$count(parts[up=false])", "==", "0", False),
    ("$count(parts[ms>100 or name='db'])", ">", "0", True),
    ("$count(parts[missing!=1])", "==", "0", True),
    ("$exists(error)", "==", "false", True),
    ("$length(status)", "<", "2", False),
    ('status = "ok" and ready and $count(parts) > 1', "==", "true", True),
    ('code = "200"', "==", "true", False),
    ("parts[ms>50].ms < 10", "==", "true", False),
    ("zones.id", "==", "eu", True),
    ("zones.id", "==", "us", False),
    ("zones.hosts[0].up", "==", "true", True),
    ("zones.hosts.error", "==", "full", True),
    ("$exists(zones.hosts.error)", "==", "false", False),
    ("$count(zones.hosts[up=false])", "==", "0", False),
    ("$count(zones.hosts[up=true])", "==", "1", True),
    ("$count(zones.hosts)", "==", "2", True),
    ("$count(parts.name)", "==", "2", True),
    ("$count(errors)", "==", "0", True),
    ("$count(status)", "==", "1", True),
    ("`db-main`[lag=3].lag", "==", "3", True),
    ("`db-main`[0].lag", "==", "3", True),
]


@pytest.mark.parametrize(("query", "operator", "expected", "is_up"), QUERIES)
def test_a_json_query_keeps_its_verdict(query, operator, expected, is_up):
    tests = expect_of(type="json-query", json_path=query, json_path_operator=operator, expected_value=expected)
    nodes = [(test, node) for path, test in tests.json_values.items() for node in select(path, DOCUMENT) or [MISSING]]
    assert all(JSON.first_unmet(test, node) is None for test, node in nodes) == is_up


def test_a_query_for_the_whole_answer_needs_no_json():
    body = expect_of(type="json-query", expected_value="OK").body
    assert [TEXT.first_unmet(body, text) is None for text in ("OK", '"OK"\n', "NOT OK")] == [True, True, False]


def test_a_query_steps_into_an_answer_that_is_a_list():
    ((path, _),) = expect_of(type="json-query", json_path="status", expected_value="ok").json_values.items()
    assert [select(path, answer) for answer in ([DOCUMENT], DOCUMENT, [], "status")] == [["ok"], ["ok"], [], []]


def test_a_filter_steps_into_a_list_of_lists():
    ((path, _),) = expect_of(type="json-query", json_path="rows[id=2].up", expected_value="true").json_values.items()
    assert select(path, {"rows": [[{"id": 1, "up": False}], [{"id": 2, "up": True}]]}) == [True]


@pytest.mark.parametrize(
    ("query", "expected", "outcome"),
    [
        ("parts.name", "db,web", "changed"),
        ("parts.name", "Fine, thanks", "exact"),
        ("parts[meta.name='db'].up", "true", "changed"),
        ("$exists(parts[`a-b`.c>1])", "false", "changed"),
        ("parts[name='db' and ms<1.5].meta.up", "true", "exact"),
    ],
)
def test_where_a_list_would_be_judged_otherwise_there_is_a_note(query, expected, outcome):
    row = {"type": "json-query", "url": "https://a.example", "json_path": query, "expected_value": expected}
    assert imported(monitor=[row]).items[0].outcome == outcome


def test_jsonata_beyond_the_subset_is_left_out_rather_than_weakened():
    queries = ["$sum(parts.ms)", "a = 1 or b = 2", "parts[up=true][0].name", "a - b", "**.a", "a ? 1 : 2", "a = b"]
    rows = [
        {"type": "json-query", "url": "https://a.example", "json_path": one, "expected_value": "true"}
        for one in queries
    ]
    assert {one.notes[0][:11] for one in imported(monitor=rows).items} == {"its JSONata"}


def condition(operator, value, joined_by="and"):
    return {"type": "expression", "variable": "record", "operator": operator, "value": value, "andOr": joined_by}


EITHER = [condition("equals", "10.0.0.1"), condition("starts_with", "192.", "or")]


@pytest.mark.parametrize(
    ("record_type", "conditions", "up", "down"),
    [
        ("A", [condition("equals", "10.0.0.1")], ["10.0.0.1", "10.0.0.2"], ["10.0.0.12"]),
        ("A", EITHER, ["192.0.2.1"], ["10.192.0.1"]),
        ("A", [{"type": "group", "children": EITHER}, condition("not_ends_with", ".9")], ["10.0.0.1"], ["192.0.2.9"]),
        ("MX", [condition("starts_with", "mail.")], ["10 mail.example"], ["10 email.example"]),
        ("TXT", [condition("contains", "spf1")], ["a", "v=spf1 -all"], ["v=spf2"]),
        ("CNAME", [condition("not_contains", "parked")], ["shop.example"], ["parked.example"]),
        ("SOA", [condition("ends_with", ".example")], ["ns.example root.test 1"], ["ns.test root.example 1"]),
        ("CAA", [condition("equals", "ca.example")], ['0 issue "ca.example"'], ['0 issuewild "ca.example"']),
    ],
)
def test_dns_conditions_keep_their_verdict(record_type, conditions, up, down):
    answers = expect_of(type="dns", dns_resolve_type=record_type, conditions=json.dumps(conditions)).answers
    subject = TEXT_RECORDS if record_type == "TXT" else RECORDS
    assert [subject.first_unmet(answers, records) is None for records in (up, down)] == [True, False]
