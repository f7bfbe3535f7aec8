"""What the command shows and writes, whichever the source."""

import json
from pathlib import Path

import pytest

from tests.importers.kuma.rig import write_database

UP = ["[STATUS] == 200"]
BOT = "bot123456789:AAHmadeUpAAAAAAAAAAAAAAAAAAAAAAAAAA"


def gatus(pitbird, *endpoints, options=(), **more):
    Path("gatus.yaml").write_text(json.dumps({"endpoints": [{"conditions": UP} | one for one in endpoints]} | more))
    return pitbird("import", "gatus", "gatus.yaml", *options)


def test_a_credential_in_a_name_is_in_no_id_page_or_account(pitbird):
    url = "https://me:hunter-1@a.example/?api_key=hunter-2"
    write_database(
        Path("kuma.db"),
        monitor=[{"name": f"API {url}", "url": url}, {"name": "ops@a.example up?", "url": "https://a.example"}],
        status_page=[{"slug": "shop", "title": "Shop", "published": 1}],
        group=[{"name": "All", "public": 1, "status_page_id": 1}],
        monitor_group=[{"monitor_id": 1, "group_id": 1}],
    )
    ran = pitbird("import", "kuma", "kuma.db", "--json")
    assert [one["source"] for one in ran.json["items"]] == [
        "API https://me:***@a.example/?api_key=***",
        "ops@a.example up?",
    ]
    assert "hunter" not in (ran.out + ran.err + Path("pitbird.yaml").read_text()).lower()


def test_a_token_in_a_path_leaves_the_manifest_and_is_sent_as_it_was(pitbird, site):
    paths = [
        f"/{BOT}/getMe",
        "/hooks/AAHmadeUp7xQ2kLp9Zr4Tw8Yb3",
        "/GetCustomerOrdersByRegion2024/AWS-EC2-vs-GCP-VM-in-2024",
        "/ping/0B0E1C52-7f0a-4a6b-9d55-0c8f3f1f2a11",
    ]
    gatus(pitbird, *({"name": f"n{number}", "url": site.serve(path, "ok")} for number, path in enumerate(paths)))
    manifest = Path("pitbird.yaml").read_text()
    assert "AAHmadeUp" not in manifest and "7f0a" not in manifest and paths[2] in manifest
    assert [one["status"] for one in pitbird("check", "--json").json["results"]] == ["up"] * 4


@pytest.mark.parametrize(
    "body",
    [
        "<login><Password>hunter-1</Password></login>",
        'mutation { login(password: "hunter-1") { id } }',
        '{"user": "me",  "password": "hunter-1"}',
        r'{"password": "hunter\/1"}',
        "user=me&password=hunter-1",
    ],
)
def test_a_password_in_a_body_leaves_the_manifest_and_is_sent_as_it_was(pitbird, site, body):
    gatus(pitbird, {"name": "it", "url": site.serve("/", "ok"), "method": "POST", "body": body})
    assert "hunter" not in Path("pitbird.yaml").read_text()
    assert pitbird("check").code == 0
    assert site.seen[-1].body == body.encode()


def test_a_monitor_that_the_source_does_not_have_is_not_counted_as_one_of_its_own(pitbird):
    one = {"name": "it", "url": "https://a.example", "conditions": [*UP, "[IP] == 192.0.2.1"]}
    account = gatus(pitbird, one, options=["--json"]).json
    assert [one["id"] for one in account["items"]] == ["it"]
    assert [one["id"] for one in account["others"] if one["section"] == "monitors"] == ["it-ip"]


def test_a_note_that_many_share_is_shown_once(pitbird):
    lines = gatus(pitbird, *({"name": name, "url": "udp://a.example:1"} for name in "abc")).out.splitlines()
    assert [line.split() for line in lines[:3]] == [["unsupported", name] for name in "abc"]
    assert lines[3].strip() == "Each of these 3:" and sum("no udp check" in line for line in lines) == 1


def test_a_channel_that_apprise_would_refuse_is_not_called_exact(pitbird):
    alerting = {"telegram": {"token": "fill-me-in", "id": "1"}}
    account = gatus(pitbird, {"name": "it", "url": "https://a.example"}, alerting=alerting, options=["--json"]).json
    assert account["others"][0]["outcome"] == "unsupported"
