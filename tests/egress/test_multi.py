import asyncio
import socket

from pitbird.egress.http import HttpClient
from pitbird.egress.messages import Request
from pitbird.egress.network import Network
from pitbird.egress.urls import parse_url
from tests.support.site import tls_context


async def test_a_tls_connection_is_closed_when_the_servers_goodbye_comes_after_the_last_check(ca):
    """Left open, its socket would wake the loop without pause until the next check."""
    with socket.create_server(("127.0.0.1", 0)) as listener, HttpClient(Network()) as client:
        listener.settimeout(20)

        def answer():
            connection = listener.accept()[0]
            connection.settimeout(20)
            secured = tls_context(ca.issue_cert("127.0.0.1")).wrap_socket(connection, server_side=True)
            secured.recv(4096)
            secured.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")
            return secured

        url = parse_url(f"https://127.0.0.1:{listener.getsockname()[1]}/")
        fetching = client.fetch(url, Request(ca_file=ca.cert_pem.bytes().decode()), 20)
        response, secured = await asyncio.gather(fetching, asyncio.to_thread(answer))
        with secured:
            assert response.status == 204
            assert await asyncio.to_thread(lambda: secured.unwrap().recv(1)) == b""
