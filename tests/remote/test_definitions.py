import json
from pathlib import Path

import pytest

from pitbird.schema.manifest import load_manifest
from pitbird.schema.plain import plain

ENTRY = """\
name: 1.10
paused: true
fail_after: 3
http:
  url: http://127.0.0.1:9/
  headers: {X-Shop: 012345, ca_file: no.pem}
  json: {count: 2, sure: true, zip: 012345}
expect:
  status: [200, 204]
  body: {contains: 1.10}
  json: {$.version: 1.10, $.count: {gt: 1}, $.ok: true, $.gone: {exists: false}}
"""


def test_options_make_a_monitor_and_an_update_keeps_the_rest(owner, site):
    owner.ok("notifications", "create", "ops", "--webhook", site.serve("/hook"))
    options = ("--http", site.serve("/"), "--every", "30s", "--tag", "x", "--tag", "y", "--notify", "ops")
    owner.ok("monitors", "create", "home", *options, "--set", "http.headers.X-Shop=007", "--name", "Home")
    changes = ("--cron", "0 0 1 1 *", "--http", f"{site.url}/new", "--set", "name=null", "--set", "expect.json.$.a.b=2")
    assert owner.ok("monitors", "update", "home", *changes)["definition"] == {
        "http": {"url": f"{site.url}/new", "headers": {"X-Shop": "007"}},
        "cron": "0 0 1 1 *",
        "tags": ["x", "y"],
        "notify": ["ops"],
        "expect": {"json": {"$.a.b": 2}},
    }


@pytest.mark.parametrize("way", ["file", "stdin"])
def test_a_definition_means_what_it_means_in_a_manifest(owner, way):
    Path("pitbird.yaml").write_text("monitors:\n  a:\n" + "".join(f"    {line}\n" for line in ENTRY.splitlines()))
    saved_on_windows = "\ufeff" + ENTRY.replace("\n", "\r\n")
    Path("a.yaml").write_text(saved_on_windows)
    made = owner.ok("monitors", "create", "a", *(["-f", "a.yaml"] if way == "file" else []), stdin=saved_on_windows)
    expected = plain(load_manifest(Path("pitbird.yaml")).monitors["a"])
    assert json.dumps(made["definition"], sort_keys=True) == json.dumps(expected, sort_keys=True)


def test_a_named_file_is_found_beside_the_definition_and_sent_as_content(owner, ca):
    Path("sub").mkdir()
    ca.cert_pem.write_to_path("sub/mine.pem")
    Path("sub/a.yaml").write_text("paused: true\nhttp: {url: 'https://127.0.0.1:9/', ca_file: mine.pem}")
    made = owner.ok("monitors", "create", "a", "-f", "sub/a.yaml")
    assert made["definition"]["http"]["ca_file"] == Path("sub/mine.pem").read_text()
    done = owner("monitors", "update", "a", "--set", "http.ca_file=mine.pem")
    assert (done.code, "no file" in done.err) == (2, True)


@pytest.mark.parametrize("flag", ["--payload", "--data", "--config"])
def test_a_channels_json_comes_by_any_one_flag(owner, flag):
    payload = '{"id": "ops", "webhook": "http://127.0.0.1:9/"}'
    for second in ("--payload", "--data", "--config", "--file"):
        assert owner("notifications", "create", flag, payload, second, payload).code == 2
    assert owner.ok("notifications", "list") == {"items": []}
    assert owner.ok("notifications", "create", flag, payload)["type"] == "webhook"


@pytest.mark.parametrize(
    ("arguments", "stdin", "said"),
    [
        ([], "", "Expected a definition"),
        ([], "a: 1\na: 2", "line 2: duplicate key"),
        ([], "a: [", "not valid YAML"),
        ([], "a:\n\tb: 1", "line 2: indented with a tab"),
        ([], "[" * 100_000, "nest"),
        (["--payload", "[]"], "", "Expected a definition"),
        (["--payload", "{'a': 1}"], "", "not valid JSON"),
        (["--payload", '{"a": 1, "a": 2}'], "", "a key twice"),
        (["--payload", '{"id": "b"}'], "", "another id"),
        (["--set", "every"], "", "KEY=VALUE"),
        (["--set", "http=x", "--set", "http.method=HEAD"], "", "both as one value"),
        (["-f", "gone.yaml"], "", "Cannot read"),
        (["--http", "http://127.0.0.1:9/", "--every", "30"], "", "with a unit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_definition_gets_one_message(owner, arguments, stdin, said):
    done = owner("monitors", "create", "a", *arguments, stdin=stdin)
    assert (done.code, done.out) == (2, "")
    assert said in done.err


def test_a_piped_value_loses_one_newline_and_an_empty_one_replaces_no_secret(owner, site):
    assert owner.ok("variables", "set", "A", "--plain", stdin=" é\n\n")["definition"]["value"] == " é\n"
    done = owner("variables", "set", "KEY", "--json", stdin="sesame-street\r\n")
    assert (done.json["type"], "sesame" in done.out + done.err) == ("secret", False)
    assert [owner("variables", "set", "KEY", *value).code for value in ([], [""])] == [2, 2]
    assert owner.ok("variables", "update", "KEY", "--origin", site.url)["bound_to"] == [site.url]
    check = ("--http", site.serve("/"), "--set", "http.headers.X-Key=${KEY}", "--set", "paused=true")
    owner.ok("monitors", "create", "a", *check)
    owner.ok("monitors", "run", "a")
    assert site.seen[0].headers["X-Key"] == "sesame-street"


def test_a_file_variable_is_uploaded_with_its_origins_and_can_become_a_value(owner):
    Path("clé.txt").write_text("text")
    made = owner.ok(
        "variables", "create", "F", "-f", "clé.txt", "--origin", "https://a.test", "--origin", "https://b.test"
    )
    assert (made["definition"]["file"], made["bound_to"]) == ("clé.txt", ["https://a.test", "https://b.test"])
    assert [owner("variables", *words, "x").code for words in (["create", "F"], ["update", "G"])] == [2, 2]
    assert owner.ok("variables", "set", "F", "x", "--plain")["type"] == "plain"
    owner.ok("variables", "delete", "F", "--force")
    assert owner.ok("variables", "set", "F", "again")["type"] == "secret"
