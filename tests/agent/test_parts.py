"""The secrets file, the command's refusals, the clock and the buffer."""

import asyncio
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitbird.agent import outbox
from pitbird.agent.clock import ServerClock
from pitbird.agent.link import CutOffError
from pitbird.agent.secrets import SecretsFile
from pitbird.errors import InputError
from pitbird.fleet.protocol import Seen

FILE = """secrets:
  PIN:
    value: 0123
    origins: HTTPS://Shop.example:443/  # The shop.
  # value: old # one
  WORD: {value: "sécret #1", origins: [https://a.test]}
"""


@pytest.fixture
def written(tmp_path):
    def write(text, name="secrets.yaml", encoding="utf-8", mode=0o600):
        (tmp_path / name).write_bytes(text.encode(encoding))
        (tmp_path / name).chmod(mode)
        return tmp_path / name

    return write


@pytest.mark.parametrize(("ending", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_a_secrets_file_keeps_each_value_as_it_is_spelled(written, ending, encoding):
    secrets = SecretsFile(written(FILE.replace("\n", ending), encoding=encoding)).secrets
    assert [secret.value for secret in secrets.values()] == ["0123", "sécret #1"]
    assert secrets["PIN"].origins == ("https://shop.example",)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("hunter22", "needs the origins"),
        ("{value: hunter22}", "needs 'origins'"),
        ("{value: hunter22, origins: [shop.example]}", "expected an origin"),
        ("{value: hunter22, origin: https://a.test}", "did you mean 'origins'"),
        ("{value: a,hunter22, origins: https://a.test}", "quotes"),
        ("{value: *hunter22, origins: https://a.test}", "quotes"),
        ("{value: !hunter22 a, origins: https://a.test}", "quotes"),
        ("\n    value: hunter22 #1\n    origins: https://a.test", "quotes"),
        ("\n    value: &hunter22 a\n    origins: https://a.test", "quotes"),
        ("{file: missing, origins: https://a.test}", "Cannot read"),
    ],
)
def test_a_mistake_is_named_without_the_value(written, entry, cause):
    with pytest.raises(InputError, match=cause) as raised:
        SecretsFile(written(f"secrets:\n  KEY: {entry}\n"))
    assert "hunter22" not in raised.value.message


@given(
    st.text(st.sampled_from([*"aé1 #!&*,:-?%@`~|>[]{}'\"\\$"]), min_size=1, max_size=6).map(str.strip),
    st.sampled_from(["\n    value: %s\n    origins: https://a.example", " {value: %s, origins: 'https://a.example'}"]),
)
def test_an_unquoted_secret_is_read_as_it_was_typed_or_refused(tmp_path_factory, typed, entry):
    path = tmp_path_factory.getbasetemp() / "typed.yaml"
    path.touch(0o600)
    path.write_text("secrets:\n  A:" + entry % typed, encoding="utf-8")
    with suppress(InputError):
        assert SecretsFile(path).secrets["A"].value == typed or typed[0] == typed[-1] in "'\""


def test_a_file_that_everybody_can_read_or_that_is_newer_is_refused(written):
    with pytest.raises(InputError, match="chmod"):
        SecretsFile(written(FILE, mode=0o644))
    with pytest.raises(InputError, match="newer"):
        SecretsFile(written(f"version: 2\n{FILE}"))


def test_a_change_is_read_and_a_mistake_changes_nothing(written):
    written("first\n", "key.txt")
    file = SecretsFile(written("secrets:\n  KEY: {file: key.txt, origins: https://a.test}"))
    assert (file.reload(), file.secrets["KEY"].value) == (False, "first")
    written("the second\r\n", "key.txt")
    assert (file.reload(), file.secrets["KEY"].value) == (True, "the second")
    written("secrets: [")
    assert (file.reload(), file.secrets["KEY"].value) == (False, "the second")
    written("secrets:\n")
    assert (file.reload(), file.secrets) == (True, {})


def test_an_agent_refuses_plain_http_to_another_machine_and_needs_an_agents_token(pitbird, api, written):
    plain = pitbird("agent", "--url", "http://pitbird.invalid", "--token", "pit_agent_x")
    assert (plain.code, "HTTPS" in plain.err) == (2, True)
    token = written(f"{api.token}\r\n", "token", "utf-8-sig")
    wrong = pitbird("agent", env={"PITBIRD_URL": api.env["PITBIRD_URL"], "PITBIRD_TOKEN_FILE": str(token)})
    assert (wrong.code, "pit_agent_" in wrong.err, api.token in wrong.err) == (4, True, False)


def test_an_agent_says_which_side_is_too_old(pitbird, site):
    site.serve("/api/agent/poll", '{"error": {"code": "not_found", "message": "There is no such route."}}', 404)
    finished = pitbird("agent", "--url", site.url, "--token", "pit_agent_x")
    assert (finished.code, "too old for agents" in finished.err) == (2, True)


def test_the_clock_is_the_servers_and_a_slow_answer_does_not_put_it_back(clock):
    corrected = ServerClock(clock)
    corrected.hear(5000.0)
    clock.now += 10
    assert (corrected.hear(5007.0), corrected()) == (0, 5010.0)
    for _ in range(6):
        corrected.hear(1000.0)
    assert corrected() == 1000.0


class FlakyLink:
    def __init__(self):
        self.is_cut, self.sent = True, []

    async def call(self, route, body, expected):
        if self.is_cut:
            raise CutOffError("No answer.")
        self.sent += body.results


def test_a_full_buffer_drops_the_oldest_and_silence_while_cut_off_is_unknown(monkeypatch, clock):
    monkeypatch.setattr(outbox, "MOST_BUFFERED", 3)
    link = FlakyLink()
    box = outbox.Outbox(link, "me", clock)
    for number, reason in enumerate(["ok", "ok", "status", "timeout"]):
        box.add(Seen(number, 1, clock.now, reason, ""))
    with pytest.raises(CutOffError):
        asyncio.run(box.send())
    link.is_cut = False
    asyncio.run(box.send())
    box.add(Seen(4, 1, clock.now + 1, "timeout", ""))
    asyncio.run(box.send())
    assert [(seen.monitor, seen.reason) for seen in link.sent] == [
        (1, "ok"),
        (2, "status"),
        (3, "offline"),
        (4, "timeout"),
    ]
    assert len(box) == 0
