import json
from pathlib import Path
from random import Random

import pytest
import yaml

from pitbird.errors import InputError
from pitbird.fields import as_json
from pitbird.references import References
from pitbird.schema.bundling import bundle
from pitbird.schema.manifest import load_manifest
from pitbird.schema.selection import prepare_all
from pitbird.schema.yaml_reader import read_yaml
from pitbird.schema.yaml_writer import write_yaml
from tests.manifests.rig import FLOW, MAIN, write
from tests.schema.entries import PEM

HEX = "0123456789abcdef" * 2
PREFIXES = ("pit_live_", "pit_trigger_", "pit_agent_", "sck_live_", "sck_test_", "sck_trigger_", "job_")


def mistakes(load=load_manifest):
    with pytest.raises(InputError) as raised:
        load(MAIN)
    return raised.value.message.splitlines()


def test_includes_nest_and_each_file_is_read_once_with_its_files_beside_it():
    write("name: shop\ninclude: ['*.yaml', 'teams/**/*.yaml']\ndefaults: {notify: ops}\n")
    write("notifications: {ops: {webhook: 'https://a.invalid'}}", "channels.yaml")
    write("include: ../../channels.yaml\nmonitors:\n  a: {tls: {host: a.invalid, ca_file: ca.pem}}\n", "teams/a/m.yaml")
    write("variables: {CA: {file: ca.pem}}", "teams/a/v.yaml")
    write("# nothing yet\n", "teams/empty.yaml")
    write("an editor's: [", "teams/.#m.yaml")
    write(PEM, "teams/a/ca.pem")
    bundled = bundle(MAIN)
    assert bundled.body["resources"]["monitors"] == {
        "a": {"tls": {"host": "a.invalid", "ca_file": PEM}, "notify": ["ops"]}
    }
    assert bundled.files == {"CA": ("ca.pem", PEM.encode())}


def test_every_mistake_in_a_split_manifest_has_its_own_file_and_line():
    write("include: [a.yaml, b.yaml]\ntags: {Web: {}}\nmonitors:\n  home: {http: 'https://a.invalid'}\n")
    write("name: other\nmonitors:\n\n  home: {http: 'https://b.invalid'}\ninclude: pitbird.yaml\n", "a.yaml")
    write("monitors:\n  b:\n    http: https://${A:-b}\n    notify: ops\n    evry: 1s\ntags: {web: {}}\n", "b.yaml")
    assert [line.split(";")[0].split(" is not a")[0] for line in mistakes()] == [
        "a.yaml:1: name: holds for the whole manifest, so it belongs in pitbird.yaml",
        "a.yaml:4: monitors.home: is also defined at pitbird.yaml:4",
        "a.yaml:5: include: goes in a circle: pitbird.yaml -> a.yaml -> pitbird.yaml",
        "b.yaml:3: monitors.b.http: ${A:-b}",
        "b.yaml:4: monitors.b.notify: there is no 'ops' under notifications",
        "b.yaml:5: monitors.b.evry: unknown key",
        "b.yaml:6: tags.web: is also defined at pitbird.yaml:2",
    ]


@pytest.mark.parametrize(
    ("pattern", "said"),
    [
        ("gone.yaml", "pitbird.yaml:2: include[0]: there is no file gone.yaml"),
        ("prats/*.yaml", "pitbird.yaml:2: include[0]: no file matches"),
        ("parts", "is a folder; name its files, as in parts/*.yaml"),
        ("/parts/a.yaml", "relative to this file"),
        ("parts/broken.yaml", "parts/broken.yaml:2: not valid YAML"),
        ("parts/0.yaml", "parts/9.yaml:1: include: includes are nested more than 10 deep"),
    ],
)
def test_an_include_that_cannot_be_read_is_the_only_mistake(pattern, said):
    write(f"include:\n- {pattern}\ndefaults: {{notify: ops}}\n")
    write("a: [\n", "parts/broken.yaml")
    for number in range(12):
        write(f"include: {number + 1}.yaml", f"parts/{number}.yaml")
    (found,) = mistakes()
    assert said in found


def test_more_than_a_thousand_files_are_refused():
    write("include: parts/*.yaml")
    for number in range(1001):
        write("", f"parts/{number}.yaml")
    assert mistakes() == ["pitbird.yaml:1: include: a manifest takes at most 1,000 files"]


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "text", ["# TOKEN", "TOKEN: 1", "monitors: {TOKEN: {timeout: TOKEN}}", "x-a: [TOKEN${A}", "include: TOKEN"]
)
def test_a_token_is_refused_anywhere_and_never_repeated(prefix, encoding, text):
    write("include: part.yaml")
    Path("part.yaml").write_text("\n" + text.replace("TOKEN", prefix + HEX), encoding=encoding)
    found = mistakes()
    assert any(line.startswith("part.yaml:2: holds a token") for line in found)
    assert HEX[:8] not in str(found)


def test_an_escaped_token_is_refused_and_a_name_like_one_is_not():
    write(f'monitors:\n  a: {{timeout: "pit\\x5flive_{HEX}"}}')
    assert [line[:29] for line in mistakes()] == ["pitbird.yaml:2: holds a token"]
    assert load_manifest(write("monitors: {job_backup_2030: {name: pit_live_dashboard, ping: a.invalid}}")).monitors


def test_external_ids_pass_validation_and_stop_only_the_check_that_needs_them(pitbird):
    flow = FLOW | {"steps": [{"use": "sign-in"}]}
    monitors = {"a": {"flow": flow, "notify": "ops", "depends_on": "db"}}
    write({"external": {"notifications": "ops", "monitors": "db", "shared_steps": "sign-in"}, "monitors": monitors})
    assert pitbird("validate").code == 0
    checked = pitbird("check")
    assert (checked.code, "only the server has it" in checked.err) == (2, True)
    write(
        "external: {notifications: ops}\ndefaults: {notify: ops}\n"
        "guards: {g: {url: 'https://a.invalid', rollback: auto}}"
    )
    assert "needs a `notify` of its own" in mistakes()[0]


def test_defaults_are_merged_as_check_reads_them():
    defaults = {"cron": "0 * * * *", "timezone": "Asia/Tokyo", "timeout": "3s", "degraded_after": "1s"}
    monitors = {
        "plain": {"ping": "a.invalid"},
        "own": {"ping": "a.invalid", "every": "5s", "timeout": "7s", "remind_every": None},
        "flow": {"flow": FLOW},
        "beat": {"heartbeat": {"cron": "0 2 * * *"}},
    }
    tests = {"test": {"ping": "a.invalid"}}
    write({"name": "a", "defaults": defaults | {"remind_every": "1h"}, "monitors": monitors, "tests": tests})
    sent, manifest = bundle(MAIN).body["resources"], load_manifest(MAIN)
    assert sent["monitors"]["plain"] == monitors["plain"] | defaults | {"remind_every": "1h"}
    assert sent["monitors"]["own"] == {"ping": "a.invalid", "every": "5s", "timeout": "7s", "degraded_after": "1s"}
    assert sent["monitors"]["beat"] == {
        "heartbeat": {"cron": "0 2 * * *", "timezone": "Asia/Tokyo"},
        "remind_every": "1h",
    }
    merged = load_manifest(write(sent, "merged.yaml"))

    def limits(one):
        checks = {key: check for key, check in (one.monitors | one.tests).items() if key != "beat"}
        return [(check.timeout, check.degraded_after) for check in prepare_all(one, checks, References())]

    assert limits(merged) == limits(manifest) == [(3, 1), (7, 1), (60, None), (3, 1)]


def test_only_the_variables_section_is_resolved(monkeypatch):
    write("FROM_FILE=dotenv\nUNDECLARED=never-sent\n", ".env")
    monkeypatch.setenv("BLANK", "")
    variables = {
        "FROM_FILE": {},
        "BLANK": {},
        "HEADER": "Bearer ${BLANK}",
        "UNSET": "${UNSET}",
        "LEAK": {"value": "a-${FROM_FILE}", "secret": False},
    }
    write({"name": "a", "variables": variables, "monitors": {"a": {"http": "https://a.invalid/${UNDECLARED}"}}})
    body = bundle(MAIN).body
    assert "never-sent" not in json.dumps(body)
    values = {"FROM_FILE": {"value": "dotenv"}, "LEAK": {"value": "a-dotenv"}}
    assert body["resources"]["variables"] == {"BLANK": {}, "HEADER": {}, "UNSET": {}} | values


def test_files_that_cannot_be_sent_are_all_listed():
    write("", "empty.pem")
    write(
        "name: a\nvariables:\n  A: {file: empty.pem}\n"
        "monitors:\n  a:\n    tls:\n      host: a\n      ca_file: empty.pem\n"
    )
    assert [line.split(": ")[:2] for line in mistakes(bundle)] == [
        ["pitbird.yaml:3", "variables.A.file"],
        ["pitbird.yaml:8", "monitors.a.tls.ca_file"],
    ]


def test_written_yaml_reads_back_the_same_in_both_versions_of_yaml():
    random = Random(1)
    pieces = [
        *"a1 :#-\n\t\"'\\{}[],&*!|>%@`?~.é😀\x85\u2028\ufeff\x7f²",
        "no",
        "1e3",
        "089",
        "23:00",
        "<<",
        "${A}",
        "30s",
    ]

    def text():
        return "".join(random.choices(pieces, k=random.choice([0, 1, 1, 2, 3, 6, 6, 400])))

    def value(depth):
        makers = [text, text, lambda: random.choice([None, True, 5, -0.5, 1e-9, 1e22, PEM])]
        nested = [
            lambda: [value(depth - 1) for _ in text()[:3]],
            lambda: {text(): value(depth - 1) for _ in text()[:3]},
        ]
        return random.choice(makers + nested * depth)()

    for _ in range(600):
        data = {"section": {text(): value(2)}}
        written = write_yaml(data)
        assert json.dumps(as_json(read_yaml(written.encode(), pytest.fail))) == json.dumps(data), written
        assert yaml.load(written, yaml.CSafeLoader) == data, written
    assert "ca: |\n    -----BEGIN" in write_yaml({"a": {"ca": PEM}})
