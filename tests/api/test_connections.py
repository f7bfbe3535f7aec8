import asyncio

import uvicorn
from starlette.requests import Request
from starlette.responses import PlainTextResponse

from pitbird.server import connections
from tests.support.site import free_port


async def test_a_body_that_the_server_itself_keeps_waiting_is_not_cut_off(monkeypatch):
    monkeypatch.setattr(connections, "BODY_GOES_ON_WITHIN_S", 1.0)

    async def late_reader(scope, receive, send):
        await asyncio.sleep(1.5)
        await PlainTextResponse(str(len(await Request(scope, receive).body())))(scope, receive, send)

    port = free_port()
    config = uvicorn.Config(late_reader, port=port, http=connections.Connection, lifespan="off", log_config=None)
    server = uvicorn.Server(config)
    serving = asyncio.create_task(server.serve())
    while not (server.started or serving.done()):
        await asyncio.sleep(0.01)
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    try:
        writer.write(b"POST / HTTP/1.1\r\nConnection: close\r\nContent-Length: 2000000\r\n\r\n" + bytes(2_000_000))
        assert (await reader.read()).endswith(b"\r\n2000000")
    finally:
        writer.close()
        server.should_exit = True
        await serving
