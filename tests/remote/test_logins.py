import json
import os
import stat
from pathlib import Path

import keyring
import pytest
from keyring.backends import null

from pitbird.client.server import find_server
from tests.remote.terminal import on_a_terminal


class Remembering(null.Keyring):
    """Stands in for the desktop's keyring."""

    def __init__(self):
        self.entries = {}

    def set_password(self, service, username, password):
        self.entries[service, username] = password

    def get_password(self, service, username):
        return self.entries.get((service, username))

    def delete_password(self, service, username):
        del self.entries[service, username]


@pytest.fixture
def file():
    return Path(os.environ["PITBIRD_HOME"], "login.json")


@pytest.fixture
def log_in(cli, api, server):
    return lambda: cli("login", "--url", server.url, stdin=f"{api.token}\r\n")


@pytest.mark.parametrize("is_turned_off", [False, True])
def test_without_a_keyring_the_token_is_in_a_private_file_and_never_printed(cli, api, log_in, file, is_turned_off):
    if is_turned_off:
        keyring.set_keyring(null.Keyring())
    shown = [log_in(), cli("whoami"), cli("whoami", "--json"), cli("login", api.token), cli("tags", "get", api.token)]
    assert [done.code for done in shown] == [0, 0, 0, 2, 2]
    assert api.token not in str(shown)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert cli.ok("logout")["signed_out"]
    assert not file.exists()
    assert cli("whoami").code == 4


def test_a_keyring_holds_the_one_token_until_the_logout(cli, api, log_in, file):
    keyring.set_keyring(ring := Remembering())
    log_in()
    assert "keyring" in log_in().out
    assert list(ring.entries.values()) == [api.token]
    assert api.token not in file.read_text()
    assert cli.ok("whoami")["role"] == "owner"
    cli.ok("logout")
    assert ring.entries == {}


def test_a_token_that_the_server_refuses_replaces_no_login(cli, log_in, file):
    log_in()
    before = file.read_text()
    assert [cli("login", stdin=typed).code for typed in ("pit_live_" + "x" * 40, "", "two words")] == [4, 4, 4]
    assert file.read_text() == before


def test_a_stored_token_goes_to_no_other_url(cli, log_in, site):
    log_in()
    elsewhere = {"PITBIRD_URL": site.url, "PITBIRD_TRIGGER_KEY": "pit_trigger_x"}
    for arguments in (["whoami"], ["login"], ["jobs", "trigger", "a", "--wait"]):
        assert cli(*arguments, env=elsewhere).code == 4
    assert site.seen == []
    assert cli("health", env=elsewhere).code == 5
    assert [seen.headers["Authorization"] for seen in site.seen] == [None]


def test_the_environments_token_overrides_the_stored_one(cli, api, server, log_in):
    log_in()
    assert cli.ok("whoami", env={"PITBIRD_TOKEN": server.client(api.org, "viewer").token})["role"] == "viewer"


def test_a_stored_login_does_not_make_guards_and_canaries_report(log_in):
    assert log_in().code == 0
    assert find_server() is None


def test_a_newer_login_is_left_alone_and_a_damaged_one_can_be_removed(cli, log_in, file):
    log_in()
    file.write_text(newer := json.dumps({"version": 2, "servers": []}))
    for done in (cli("whoami"), cli("logout"), log_in()):
        assert (done.code, "newer pitbird" in done.err) == (2, True)
    assert file.read_text() == newer
    file.write_text('{"version": 1')
    assert "pitbird logout" in cli("whoami").err
    assert (cli("logout").code, log_in().code) == (0, 0)


@pytest.mark.parametrize(
    ("url", "warns"),
    [("http://pit.test", True), ("https://pit.test", False), ("http://[::1]:1", False), ("http://localhost", False)],
)
def test_plain_http_to_another_machine_is_pointed_out_before_a_token_is_given(cli, url, warns):
    done = cli("login", "--url", url)
    assert (done.code, "plain http" in done.err) == (4, warns)


def test_on_a_terminal_the_token_is_typed_unseen(api, server):
    code, shown = on_a_terminal("login", "--url", server.url, answers=[("Token for", api.token)])
    assert (code, "Signed in" in shown, api.token in shown) == (0, True, False)
