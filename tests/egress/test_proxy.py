import asyncio
from base64 import b64encode
from ipaddress import ip_network

import pytest

from pitbird.egress.network import Network
from pitbird.egress.policy import AddressPolicy
from pitbird.egress.proxy import LOOPBACK, USER, Proxy, on_loopback


def new_proxy():
    return Proxy(Network(AddressPolicy((ip_network("127.0.0.1/32"),))))


def request(line, password):
    authorization = b64encode(f"{USER}:{password}".encode()).decode()
    return f"{line} HTTP/1.1\r\nHost: a\r\nProxy-Authorization: Basic {authorization}\r\n\r\n".encode()


async def exchange(opening, sent):
    reader, writer = await opening
    writer.write(sent)
    answer = await reader.read()
    writer.close()
    return answer


@pytest.mark.parametrize("line", ["GET http://{}/", "CONNECT {}"])
async def test_another_runs_password_opens_nothing(site, line):
    async with on_loopback(new_proxy()) as port:
        sent = request(line.format(f"127.0.0.1:{site.port}"), new_proxy().password)
        assert (await exchange(asyncio.open_connection(LOOPBACK, port), sent)).startswith(b"HTTP/1.1 407")
    assert site.seen == []


@pytest.mark.parametrize("line", ["GET /", "GET ftp://127.0.0.1/", "CONNECT 127.0.0.1:99999", "\xff", "CONNECT ["])
async def test_what_is_no_request_to_a_proxy_is_hung_up_on(line, caplog):
    async with on_loopback(proxy := new_proxy()) as port:
        assert await exchange(asyncio.open_connection(LOOPBACK, port), request(line, proxy.password)) == b""
    assert caplog.records == []


async def test_a_second_request_on_a_connection_goes_nowhere(site):
    async with on_loopback(proxy := new_proxy()) as port:
        reader, writer = await asyncio.open_connection(LOOPBACK, port)
        writer.write(request(f"GET {site.serve('/', 'the end')}", proxy.password) * 2)
        assert b"\r\nConnection: close\r\n" in await reader.readuntil(b"the end")
        writer.write_eof()
        assert await reader.read() == b""
        writer.close()
    assert [(seen.path, seen.headers["Proxy-Authorization"]) for seen in site.seen] == [("/", None)]


async def test_it_serves_on_a_unix_socket_too(site):
    proxy, url = new_proxy(), site.serve("/", "hello", headers={"Connection": "close"})
    async with await asyncio.start_unix_server(proxy.accept, "socket"):
        answer = await exchange(asyncio.open_unix_connection("socket"), request(f"GET {url}", proxy.password))
        await proxy.close()
    assert answer.endswith(b"hello")


async def test_its_end_leaves_no_port_connection_or_task(site):
    before = asyncio.all_tasks()
    async with on_loopback(proxy := new_proxy()) as port:
        reader, writer = await asyncio.open_connection(LOOPBACK, port)
        writer.write(request(f"CONNECT 127.0.0.1:{site.port}", proxy.password))
        assert b" 200 " in await reader.readuntil(b"\r\n\r\n")
    assert await reader.read() == b""
    writer.close()
    assert asyncio.all_tasks() == before
    with pytest.raises(ConnectionRefusedError):
        await asyncio.open_connection(LOOPBACK, port)
