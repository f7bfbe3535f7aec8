import json
import os
import re
import subprocess
import sys

import pytest
from rich.cells import cell_len

from pitbird.alerts import service as alerting
from pitbird.checks.types import TYPES
from pitbird.cli.remote.tables import share
from tests.alerts.rig import inside, trouble
from tests.remote.terminal import on_a_terminal
from tests.support.server import eventually

NASTY = "\x1b[2J\x1b]0;x\x07\r\t\n\u202e日本語の名前" + "long " * 30


def test_the_words_that_people_guess_work_or_lead_to_the_right_ones(owner, api):
    made = owner.ok("monitors", "add", "a", "--url", "https://a.invalid", "--interval", "1h", "--set", "paused=true")
    assert (made["definition"]["http"], made["definition"]["every"]) == ("https://a.invalid", "1h")
    assert owner.ok("monitors", "ls")["items"] == [owner.ok("monitors", "show", "a")]
    assert owner.ok("variables", "set", "A=https://b/?c=d", "--plain")["definition"]["value"] == "https://b/?c=d"
    assert owner.ok("runs", "list", "--status", "down") == {"items": []}
    assert owner.ok("login", api.env["PITBIRD_URL"], env={"PITBIRD_URL": ""})["url"] == api.env["PITBIRD_URL"]
    assert "There are: list, create, delete." in owner("jobs", "keys", "smoke").err
    assert "See `pitbird runs list --help`." in owner("runs", "list", "smoke").err


def test_the_table_of_documents_says_when_each_was_added(owner, tmp_path):
    (tmp_path / "spec.txt").write_text("It works.")
    owner.ok("requirements", "create", "pay", "--name", "Pay")
    added = owner.ok("requirements", "attach", "pay", tmp_path / "spec.txt")["created_at"]
    assert added in owner("requirements", "documents", "pay").out


def test_an_id_with_a_slash_or_a_dash_reaches_no_other_route(cli, site):
    env = {"PITBIRD_URL": site.url, "PITBIRD_TOKEN": "t"}
    for group, id in [("monitors", "home/history"), ("tags", "../monitors/home"), ("jobs", ".."), ("tests", "")]:
        assert cli(group, "delete", id, "--force", env=env).code == 2
    assert site.seen == []
    cli("monitors", "get", "--", "-a?b#c d", env=env)
    assert [seen.path for seen in site.seen] == ["/api/monitors/-a%3Fb%23c%20d"]


def test_a_tag_may_have_a_slash(owner):
    owner.ok("tags", "create", "team/pay")
    assert owner.ok("tags", "update", "team/pay", "--color", "#fff")["color"] == "#ffffff"
    assert owner.ok("tags", "delete", "team/pay", "--force")["deleted"]


def test_a_list_follows_pages_up_to_its_limit(owner, api):
    for batch in range(11):
        tags = [f"t{batch}-{number}" for number in range(100)]
        api.ok("POST", "/api/monitors", {"tcp": "127.0.0.1:9", "paused": True, "tags": tags})
    assert len({item["id"] for item in owner.ok("tags", "list")["items"]}) == 1100
    assert len(owner.ok("tags", "list", "--limit", 1001)["items"]) == 1001
    assert len(owner.ok("monitors", "list", "--tag", "t0-0", "--tag", "t1-0", "--status", "paused")["items"]) == 2


def test_monitors_can_be_listed_by_each_type_of_check(owner):
    for kind in TYPES:
        assert owner.ok("monitors", "list", "--type", kind)["items"] == []


def test_monitors_are_paused_and_resumed_by_tag_and_by_ids(owner, api):
    monitors = {key: {"heartbeat": {"period": "1h"}, "tags": [tag]} for key, tag in zip("abcd", "xxyz", strict=True)}
    api.ok("POST", "/api/manifests/deploy", {"name": "shop", "resources": {"monitors": monitors}})
    for mistake in ((), ("--tag", ""), ("--tag", "x", "--tag", "typo"), ("a", "typo")):
        assert owner("monitors", "pause", *mistake).code == 2
    assert not api.items("/api/monitors", status="paused")
    paused = owner("monitors", "pause", "c", "--tag", "x")
    assert paused.out == "Paused 3 monitors.\n" and "'shop' manages some of these" in paused.err
    assert owner.ok("monitors", "resume", "a", "d") == {"changed": ["a"]}
    assert [one["id"] for one in api.items("/api/monitors", status="paused")] == ["b", "c"]


def test_a_channel_changes_its_type_for_all_that_use_it(owner, site):
    owner.ok("notifications", "create", "ops", "--webhook", site.url)
    watched = ("--http", site.url, "--notify", "ops", "--set", "paused=true", "--set", "expect.json.lax $.a.b=c")
    assert owner.ok("monitors", "create", *watched)["definition"]["expect"] == {"json": {"lax $.a.b": "c"}}
    assert list(owner.ok("notifications", "update", "ops", "--slack", site.url)["definition"]) == ["slack"]


def test_tables_are_whole_in_a_pipe_and_fitted_on_a_terminal_and_nobodys_text_controls_it(owner, api, site):
    api.ok("POST", "/api/monitors", {"id": "a-idle", "tcp": "127.0.0.1:9", "paused": True})
    api.ok("POST", "/api/monitors", {"id": "z-bad", "name": NASTY, "http": site.url, "fail_after": 1, "every": "1s"})
    eventually(lambda: api.items("/api/alerts"))
    for words in ("monitors list", "monitors get z-bad", "alerts list"):
        assert not re.search("[\x1b\x07\r\u202e]", owner(*words.split()).out)
    _, bad, _ = (line.split("\t") for line in owner("monitors", "list").out.splitlines())
    assert (bad[:2], len(bad), bad[2].count("long")) == (["down", "z-bad"], 6, 30)

    code, shown = on_a_terminal("monitors", "list", columns=70)
    lines = re.sub(r"\x1b\[\d+m", "", shown).splitlines()
    assert (code, len(lines), "\x1b[31mdown" in shown, "\x1b" in "".join(lines)) == (0, 3, True, False)
    assert max(map(cell_len, lines)) == 70
    assert len({cell_len(re.split("TYPE|http|tcp", line)[0]) for line in lines}) == 1


def test_a_terminal_gets_every_unresolved_alert_and_the_latest_resolved_and_a_pipe_gets_all(owner, api, server):
    inside(server, api, alerting.report, [trouble(f"m{number}") for number in range(60)])
    inside(server, api, alerting.clear, "monitor", [f"m{number}" for number in range(2, 60)], None, "recovered")
    code, shown = on_a_terminal("alerts", "list", columns=200)
    assert (code, re.findall(r" M(\d+) ", shown)) == (0, ["1", "0", *map(str, range(59, 9, -1))])
    assert "`--state resolved` lists all" in shown
    assert len(owner("alerts", "list").out.splitlines()) == 61


def test_a_delete_asks_on_a_terminal_and_needs_force_elsewhere(owner):
    owner.ok("tags", "create", "a")
    assert owner("tags", "delete", "a", "--json", stdin="y\n").json["error"]["code"] == "needs_force"
    assert on_a_terminal("tags", "delete", "a", answers=[("[y/N]", "")])[0] == 2
    assert owner.ok("tags", "list")["items"]
    assert on_a_terminal("tags", "delete", "a", answers=[("[y/N]", "y")])[0] == 0
    assert not owner.ok("tags", "list")["items"]


def test_reports_come_as_csv(owner, site):
    owner.ok("monitors", "create", "a", "--http", site.serve("/"))
    owner.ok("monitors", "run", "a")
    header, row, *_ = owner("monitors", "results", "a", "--csv", "--from", "2020-01-01").out.splitlines()
    assert dict(zip(header.split(","), row.split(","), strict=True))["status"] == "up"
    assert owner("monitors", "uptime", "--csv", "--json").code == 2


def test_only_a_time_without_an_outage_reads_100_percent():
    assert [share(value) for value in (1, 0.9999999, 0.29)] == ["100%", "99.999%", "29%"]


@pytest.mark.parametrize(
    ("words", "route", "to_check"),
    [
        ("jobs run a", "jobs/a/run", "runs list"),
        ("jobs trigger a", "jobs/a/trigger", "runs list"),
        ("tags create a", "tags", "tags list"),
        ("monitors update a --every 1m", "monitors/a", "monitors get"),
        ("notifications test a", "notifications/a/test", "notifications deliveries"),
    ],
)
def test_a_change_whose_answer_is_lost_is_sent_once_and_the_message_says_what_to_check(
    cli, site, words, route, to_check
):
    site.route(f"/api/{route}", lambda request: setattr(request, "close_connection", True))
    done = cli(*words.split(), "--json", env={"PITBIRD_URL": site.url, "PITBIRD_TOKEN": "pit_trigger_x"})
    assert (done.code, done.json["error"]["code"], len(site.seen)) == (5, "uncertain", 1)
    assert f"`pitbird {to_check}`" in done.json["error"]["message"]


def test_a_read_whose_answer_is_lost_is_tried_again(cli, site):
    def second_time(request):
        request.close_connection = True
        if len(site.seen) > 1:
            request.reply('{"items": []}')

    site.route("/api/tags", second_time)
    assert cli.ok("tags", "list", env={"PITBIRD_URL": site.url, "PITBIRD_TOKEN": "t"}) == {"items": []}


def test_help_completion_and_everyday_commands_import_nothing_heavy(owner):
    script = """
import json, sys
from pitbird.cli import main
main.pitbird.shell_complete(main.click.Context(main.pitbird), "")
groups = [[name, "--help"] for name in main.SECTIONS["Work on a server"]]
create = "monitors create a --tcp 127.0.0.1:9 --set paused=true".split()
codes = {main.run(words) for words in (["--help"], ["whoami"], ["health"], create, ["monitors", "list"], *groups)}
print(json.dumps([*codes, *{"pydantic", "sqlalchemy", "fastapi", "keyring", "asyncio"} & sys.modules.keys()]))
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert json.loads(printed.splitlines()[-1]) == [0]


def test_bash_completes_commands_verbs_and_ids(owner):
    for tag in ("web", "web $(x)", "api"):
        owner.ok("tags", "create", tag)
    script = """
eval "$(pitbird completion bash)"
for line in "pitbird mon" "pitbird tags de" "pitbird tags get w"; do
    COMP_WORDS=($line); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); COMPREPLY=()
    _pitbird_completion pitbird; echo "${COMPREPLY[*]}"
done
"""
    env = os.environ | {"PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}  # noqa: PTH120
    printed = subprocess.run(["bash", "-c", script], env=env, capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == ["monitors", "delete", "web"]
