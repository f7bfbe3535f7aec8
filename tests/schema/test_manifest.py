import json
import re
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pitbird.checks.served import check_schedule
from pitbird.errors import InputError
from pitbird.fields import Bare, as_json
from pitbird.schema.document import Document
from pitbird.schema.editors import json_schema
from pitbird.schema.manifest import load_manifest
from tests.support.checking import prepared, write_manifest

MISTAKES = sorted((Path(__file__).parent / "mistakes").iterdir())
CLEAN = "name: café\nmonitors:\n  home:\n    name: 012345\n    http: https://shop.example\n"
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def problems(path):
    with pytest.raises(InputError) as raised:
        load_manifest(path)
    return [line.removeprefix(f"{path}:") for line in raised.value.message.splitlines()]


@pytest.mark.parametrize("path", MISTAKES, ids=lambda path: path.stem)
def test_every_mistake_is_shown_at_once_on_its_line(path):
    """Each line with a mistake ends in `#!` and a part of the message."""
    marks = [(n, line.partition("#! ")[2]) for n, line in enumerate(path.read_text().splitlines(), 1) if "#! " in line]
    found = problems(path)
    assert len(found) == len(marks), found
    for (number, part), problem in zip(marks, found, strict=True):
        assert problem.startswith(f"{number}: ")
        assert part in problem


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", " \r\n\r\n").encode(),
        f"---\n{CLEAN}tests:\n---\n".encode(),
        CLEAN.rstrip().encode(),
    ],
    ids=["bom", "utf-16", "crlf", "markers", "no last break"],
)
def test_a_file_as_people_save_it_reads_the_same(saved):
    Path("saved.yaml").write_bytes(saved)
    assert load_manifest(Path("saved.yaml")) == load_manifest(write_manifest(CLEAN))


@pytest.mark.parametrize("name", ["old.yaml", "old.json"])
def test_another_encoding_is_named(name):
    Path(name).write_bytes('{"version": 1,\n"name": "café"}'.encode("cp1252"))
    assert problems(Path(name)) == ["2: holds a byte that is not UTF-8 text; save the file as UTF-8"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.yaml", f"```yaml\n{CLEAN}```", "Markdown fence"),
        ("a.yaml", CLEAN.replace(": ", ":\xa0", 1), "no-break space"),
        ("a.yaml", CLEAN.replace("  ", "\xa0\xa0"), "no-break space"),
        ("a.yaml", "name:\xa0shop\n\nmonitors: {}\n", "no-break space"),
        ("a.json", '{"name": "a",\n}', "comma"),
        ("a.json", "// shop\n{}", "no comment"),
        ("a.json", "{“name”: 1}", "typographic quotes"),
        ("a.json", "", "is empty"),
        ("a.yaml", CLEAN.replace("https://shop.example", "“https://shop.example”"), "typographic quotes"),
        ("a.yaml", CLEAN + "    expect: {body: {not_contains: “Error”}}", "6: not_contains: is in typographic quotes"),
        ("a.yaml", CLEAN + "    cron: */5 * * * *", "starts with `*`"),
        ("a.yaml", CLEAN.replace("012345", "Shop: home"), "holds `: ` needs quotes"),
        ("a.yaml", CLEAN + "<<<<<<< HEAD\n    every: 1m\n=======\n", "merge conflict"),
        ("a.yaml", CLEAN.replace("012345", "\x1b[0m"), "4: holds the control character U+001B"),
    ],
)
def test_a_slip_in_copying_or_typing_is_named(name, text, cause):
    assert cause in "".join(problems(write_manifest(text, name)))


def test_typographic_quotes_inside_straight_ones_are_text():
    manifest = load_manifest(write_manifest(CLEAN + "    expect: {body: {not_contains: '“Error”'}}"))
    assert manifest.monitors["home"].expect.body == ({"not_contains": "“Error”"},)


@pytest.mark.parametrize("text", ["012345", "1234e56", "1.10", "23:00", "no", "True", "0x1F", "2027-01-02"])
def test_a_text_field_keeps_its_spelling(text):
    assert (
        load_manifest(write_manifest(f"monitors: {{{text.replace(':', '.')}: {{ping: a, name: {text} }}}}"))
        .monitors[text.replace(":", ".")]
        .name
        == text
    )


def test_anchors_and_merges_share_settings_and_defaults_fill_the_rest():
    checks, _ = prepared("""
        x-slow: &slow {timeout: 30s, degraded_after: 5s}
        defaults: {timeout: 3s, degraded_after: 1s}
        monitors:
          a: {<<: *slow, ping: a.test, timeout: 20s}
          b: {ping: b.test}
    """)
    assert [(check.timeout, check.degraded_after) for check in checks] == [(20, 5), (3, 1)]


def test_json_gives_lines_too():
    text = '{\n\t"name": "\\ud83d\\ude00",\n\t"monitors": {"a": {},\n\t\t"a": {"ping": "a"}},\n\t"tets": {}\n}'
    assert problems(write_manifest(text, "pitbird.json")) == [
        "3: monitors.a: needs exactly one of http, steps, tcp, dns, tls, ping, flow, heartbeat, script",
        "4: duplicate key 'a'",
        "5: tets: unknown key; did you mean 'tests'?",
    ]


def test_files_are_found_beside_the_manifest():
    Path("ops").mkdir()
    Path("ops/ca.pem").touch()
    manifest = load_manifest(write_manifest("monitors: {a: {tls: {host: a, ca_file: ca.pem}}}", "ops/pitbird.yaml"))
    assert manifest.monitors["a"].tls.ca_file == str(Path("ops/ca.pem").absolute())


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.yaml", "x-a: " + "[" * 100_000, "nest"),
        ("a.json", "[" * 100_000, "nested more than 64"),
        ("a.json", '{"x-a": ' + "[" * 99 + "]" * 99 + "}", "nested more than 64"),
        ("a.yaml", "x-0: &0 a\n" + "".join(f"x-{n + 1}: &{n + 1} [{f'*{n},' * 9}]\n" for n in range(30)), "expand"),
        ("a.yaml", "x-0: &0 a\n" + "".join(f"x-{n + 1}: &{n + 1} [[[*{n}]]]\n" for n in range(999)), "nested more"),
        ("a.yaml", "x-a: &a [*a]", "anchor"),
        ("a.yaml", "tests: {a: {steps: [" + "{http: 'http://a'}," * 101 + "]}}", "takes up to 100 items"),
    ],
    ids=["deep", "deep json", "fairly deep json", "alias bomb", "deep by aliases", "own alias", "many steps"],
)
def test_what_is_past_a_limit_is_refused(name, text, message):
    assert message in problems(write_manifest(text, name))[0]


DATA = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=20), inner),
    max_leaves=12,
)


@in_one_folder
@given(DATA)
def test_data_comes_back_from_either_format(data):
    assert as_json(Document(write_manifest(json.dumps(data), "a.json")).data) == data
    Path("a.yaml").write_text(yaml.safe_dump(data, default_style='"' if re.search(r"\d[eE]", str(data)) else None))
    if "!!" not in Path("a.yaml").read_text():
        assert as_json(Document(Path("a.yaml")).data) == data


KEY_NAMES = """http steps tcp dns tls ping url host port expect status body json headers duration answers save timeout
depends_on notify equals one_of length lt matches auth bearer dialogue server every cron"""
KEYS = st.sampled_from(KEY_NAMES.split())
VALUES = st.recursive(
    st.sampled_from([None, True, 200, -1, "", "1s", "${A}", "${", "http://a", "a:1", "$.a", "("]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@settings(in_one_folder, max_examples=400)
@given(
    st.sampled_from(["http", "dns", "tcp"]),
    st.dictionaries(KEYS, VALUES, max_size=2),
    st.dictionaries(KEYS, VALUES, max_size=2),
)
def test_any_manifest_is_ready_to_run_or_gets_a_message(kind, monitor, expect):
    try:
        checks, _ = prepared(
            {"monitors": {"a": {kind: "http://a" if kind == "http" else "a:1", "expect": expect} | monitor}}
        )
    except InputError as error:
        assert "Value error" not in error.message
    else:
        assert checks[0].timeout > 0


@given(st.text("0123456789.-+eE", min_size=1, max_size=8))
def test_an_unquoted_scalar_means_what_it_does_in_json_or_stays_text(text):
    value = Bare(text).value
    assert value == (text if isinstance(value, str) else json.loads(text))


@given(st.lists(st.text("0123456789*/-,L#W", min_size=1, max_size=4) | st.just("*"), min_size=4, max_size=6))
def test_any_cron_expression_is_taken_or_gets_a_message(fields):
    try:
        check_schedule(" ".join(fields), "UTC")
    except ValueError as error:
        assert str(error).startswith("not a cron expression")


def test_the_schema_spells_a_default_as_a_manifest_must():
    models = json_schema()["$defs"]
    assert models["Guard"]["properties"]["duration"]["default"] == "10m"
    assert models["Http"]["properties"]["max_body"]["default"] == "10MB"
