"""HTTP connections that no client can hold for ever or fill our memory through."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from pitbird.api.errors import error_response

LARGEST_HEAD = 64 * 1024
HEAD_WITHIN_S, BODY_GOES_ON_WITHIN_S, READS_WITHIN_S = 30.0, 60.0, 10.0


class Connection(HttpToolsProtocol):
    """uvicorn's own waits without limit for a request, and for a client that has stopped reading."""

    _head_size: int | None = 0
    """None once the head has been read."""
    _not_sent: asyncio.TimerHandle | None = None
    _not_read: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_data(HEAD_WITHIN_S)

    def connection_lost(self, exc: Exception | None) -> None:
        self._expect_data(None)
        if self._not_read:
            self._not_read.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        was_in_head = self._head_size is not None
        super().data_received(data)
        if was_in_head and self._head_size is not None and self._not_sent:
            self._head_size += len(data)
            if self._head_size > LARGEST_HEAD:
                self.transport.abort()

    def on_message_begin(self) -> None:
        self._expect_data(HEAD_WITHIN_S)
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_size = None
        self._expect_data(BODY_GOES_ON_WITHIN_S)
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._expect_data(BODY_GOES_ON_WITHIN_S)
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head_size = 0
        self._expect_data(None)
        super().on_message_complete()

    def send_400_response(self, msg: str) -> None:
        """In the one shape of errors; uvicorn's is plain text."""
        answer = error_response(400, "bad_request", "The request is not valid HTTP, or its address is too long.")
        headers = b"".join(b"%s: %s\r\n" % header for header in answer.raw_headers)
        self.transport.write(b"HTTP/1.1 400 Bad Request\r\nconnection: close\r\n%s\r\n%s" % (headers, answer.body))
        self.transport.close()

    def pause_writing(self) -> None:
        self._not_read = self.loop.call_later(READS_WITHIN_S, self.transport.abort)
        super().pause_writing()

    def resume_writing(self) -> None:
        if self._not_read:
            self._not_read.cancel()
        super().resume_writing()

    def _expect_data(self, within: float | None) -> None:
        if self._not_sent:
            self._not_sent.cancel()
        self._not_sent = self.loop.call_later(within, self._stop_expecting) if within else None

    def _stop_expecting(self) -> None:
        if self._head_size is None and self.flow.read_paused:  # It is we who keep the body waiting.
            self._expect_data(BODY_GOES_ON_WITHIN_S)
        else:
            self.transport.abort()
