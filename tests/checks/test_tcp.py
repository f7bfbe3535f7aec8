import asyncio

import pytest

from tests.support.checking import run_check
from tests.support.site import free_port, tls_context


@pytest.fixture
async def mail_server(ca):
    """Greets in two pieces, and knows STARTTLS, QUIT and MUTE."""

    async def talk(reader, writer):
        writer.write(b"220 re")
        await asyncio.sleep(0.02)
        writer.write(b"ady\r\n")
        while (line := await reader.readline()) not in (b"", b"QUIT\r\n"):
            if line != b"MUTE\r\n":
                writer.write(b"250 secure\r\n" if writer.get_extra_info("ssl_object") else b"250 plain\r\n")
            if line == b"STARTTLS\r\n":
                await writer.start_tls(tls_context(ca.issue_cert("127.0.0.1")))
        writer.close()

    server = await asyncio.start_server(talk, "127.0.0.1")
    yield {"host": "127.0.0.1", "port": server.sockets[0].getsockname()[1], "ca_file": "ca.pem"}
    server.close()


async def test_an_open_port_is_up_and_a_closed_one_down(site, monkeypatch):
    monkeypatch.setenv("DB_PORT", str(site.port))
    assert (await run_check({"tcp": {"host": "localhost", "port": "${DB_PORT}"}})).status == "up"
    assert (await run_check({"tcp": "127.0.0.1:${DB_PORT}"})).status == "up"
    assert (await run_check({"tcp": f"localhost:{free_port()}"})).reason == "connect"


async def test_a_dialogue_waits_for_each_reply_and_can_start_tls(mail_server):
    dialogue = [
        {"expect": "220 ready\r\n"},
        {"send": "STARTTLS\r\n", "expect": {"matches": "^250 plain"}, "starttls": True},
        {"send": "NOOP\r\n", "expect": "secure"},
    ]
    result = await run_check({"tcp": mail_server | {"dialogue": dialogue}, "expect": {"cert_days": {"gt": 1}}})
    assert result.status == "up", result.message


@pytest.mark.parametrize(
    ("turn", "message"),
    [
        ({"send": "NOOP\r\n", "expect": "220"}, 'turn 2: expected to contain "220", got "250 plain\\r\\n"'),
        ({"send": "MUTE\r\n", "expect": {"not_contains": "error"}}, "turn 2: no reply within 1s"),
        ({"send": "QUIT\r\n", "expect": "bye"}, "closed the connection without a reply"),
    ],
)
async def test_a_wrong_or_missing_reply_is_down(mail_server, turn, message):
    result = await run_check({"tcp": mail_server | {"dialogue": [{"expect": "ready\r\n"}, turn]}, "timeout": "1s"})
    assert result.status == "down"
    assert message in result.message


async def test_half_a_line_proves_no_absence(mail_server):
    check = {"tcp": mail_server | {"dialogue": [{"expect": {"not_contains": "ready"}}]}, "timeout": "1s"}
    assert (await run_check(check)).status == "down"
