"""Real HTTP and HTTPS servers on loopback, whose answers each test sets."""

import socket
import ssl
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@dataclass
class Seen:
    method: str
    path: str
    headers: Message
    body: bytes


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.site.seen.append(Seen(self.command, self.path, self.headers, self.body))
        route = self.server.site.routes.get(self.path.partition("?")[0])
        route(self) if route else self.reply("not found", 404)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_CONNECT = answer

    def reply(self, body="", status=200, headers=None):
        content = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in ({"Content-Type": "text/html; charset=utf-8"} | (headers or {})).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def hang(self):
        self.server.site.closed.wait()
        self.close_connection = True

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def server_bind(self):
        # HTTPServer's own would look its address up in DNS.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()

    def finish_request(self, request, client_address):
        if self.site.tls:
            with self.site.tls.wrap_socket(request, server_side=True) as secured:
                return super().finish_request(secured, client_address)
        return super().finish_request(request, client_address)

    def handle_error(self, request, client_address):
        pass  # Clients that hang up or refuse a certificate are what many tests are about.


class Site:
    """`routes` maps a path to a function of the Handler. `seen` lists the requests that came."""

    def __init__(self, host="127.0.0.1", port=0, tls=None):
        self.routes, self.seen, self.tls, self.closed = {}, [], tls, threading.Event()
        self._server = Server((host, port), Handler)
        self._server.site = self
        self.port = self._server.server_address[1]
        self.url = f"{'https' if tls else 'http'}://{host}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def serve(self, path, body="", status=200, headers=None):
        """Gives `path` a fixed answer, and returns its URL."""
        return self.route(path, lambda request: request.reply(body, status, headers))

    def redirect(self, path, to, status=302, headers=None):
        return self.serve(path, "", status, {"Location": to} | (headers or {}))

    def route(self, path, answer):
        self.routes[path] = answer
        return self.url + path

    def close(self):
        if not self.closed.is_set():
            self.closed.set()
            self._server.shutdown()
            self._server.server_close()


def tls_context(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    return context


@pytest.fixture
def make_site():
    sites = []

    def make(*arguments, **options):
        sites.append(Site(*arguments, **options))
        return sites[-1]

    yield make
    for site in sites:
        site.close()


@pytest.fixture
def site(make_site):
    return make_site()


@pytest.fixture
def ca(tmp_path):
    """A private CA, whose certificate is `ca.pem` in the test's folder."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return authority
