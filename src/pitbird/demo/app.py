"""Ledgerleaf, an invented invoicing service: a login, an MFA page, a dashboard and an API, on loopback only."""

import json
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Literal
from urllib.parse import parse_qsl

import pyotp
from jinja2 import Environment, FileSystemLoader

from pitbird.demo.switches import Switches
from pitbird.errors import InputError

EMAIL = "canary@ledgerleaf.example"
PASSWORD = "down-the-coal-mine"
TOTP_SECRET = "OBUXIYTJOJSCAZDFNVXSA43FMVSCAMBR"
QUICK_TOTP = f"otpauth://totp/Ledgerleaf?secret={TOTP_SECRET}&period=1"
"""The app takes these codes too. A flow uses no code twice, so with the usual ones a second run would wait 30 s."""

Stage = Literal["login", "mfa", "dashboard"]
"""How far a visitor has come, which is also the one page that they may see."""

_PAGES = Environment(loader=FileSystemLoader(Path(__file__).parent / "pages"), autoescape=True)
_COOKIE = "ledgerleaf_session"
_LONGEST_BODY = 1_000_000
_SLOW_BY_S = 2.5
_API = {
    "/api/health": {"status": "ok", "database": "ok"},
    "/api/invoices": {"items": [{"id": 1044}, {"id": 1043}]},
    "/api/invoices/1044": {"id": 1044, "for": "Greenhouse glazing", "amount": 6400},
    "/api/invoices/1043": {"id": 1043, "for": "Orchard survey", "amount": 3240},
}


class DemoApp(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 128

    def __init__(self, switches: Switches, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Visit)
        self.switches = switches
        self.sessions: dict[str, Stage] = {}
        self.url = f"http://127.0.0.1:{self.server_address[1]}"


@contextmanager
def running_app(switches: Switches, port: int = 0) -> Iterator[DemoApp]:
    try:
        app = DemoApp(switches, port)
    except OSError as error:
        raise InputError(f"Cannot listen on port {port}: {error.strerror}. Choose another with --port.") from None
    with app:
        threading.Thread(target=app.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield app
        finally:
            app.shutdown()


class _Visit(BaseHTTPRequestHandler):
    server: DemoApp

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        path, stage = self.path.partition("?")[0], self._stage()
        if path == "/style.css":
            self._send(200, _PAGES.get_template("style.css").render(), "text/css")
            return
        if self.server.switches.is_on("slow"):
            time.sleep(_SLOW_BY_S)
        if self.server.switches.is_on("break"):
            self._page("error", 500)
        elif path in _API:
            self._send(200, json.dumps(_API[path]), "application/json")
        elif path == f"/{stage}":
            self._page(stage)
        elif path in ("/", "/login", "/mfa", "/dashboard"):
            self._send(303, Location=f"/{stage}")
        else:
            self._page("error", 404)

    do_HEAD = do_GET

    def do_POST(self) -> None:
        form = self._form()
        if self.path == "/hooks/alerts":  # It has to hear that the rest is broken.
            self._send(200)
        elif self.server.switches.is_on("break"):
            self._page("error", 500)
        elif self.path == "/login":
            self._check_password(form.get("email", ""), form.get("password", ""))
        elif self.path == "/mfa" and self._stage() == "mfa":
            self._check_code(form.get("code", ""))
        else:
            self._advance("login")

    def _check_password(self, email: str, password: str) -> None:
        if email.strip().lower() == EMAIL and secrets.compare_digest(password.encode(), PASSWORD.encode()):
            self._advance("mfa" if self.server.switches.is_on("drift") else "dashboard")
        else:
            self._page("login", 401, problem="Incorrect email or password.")

    def _check_code(self, code: str) -> None:
        usual, quick = pyotp.TOTP(TOTP_SECRET), pyotp.TOTP(TOTP_SECRET, interval=1)
        if usual.verify(code.strip(), valid_window=1) or quick.verify(code.strip(), valid_window=30):
            self._advance("dashboard")
        else:
            self._page("mfa", 401, problem="Those digits are wrong, or too old.")

    def _advance(self, stage: Stage) -> None:
        self.server.sessions.pop(self._session(), None)
        session = secrets.token_urlsafe()
        self.server.sessions[session] = stage
        self._send(303, Location=f"/{stage}", Set_Cookie=f"{_COOKIE}={session}; Path=/; HttpOnly; SameSite=Lax")

    def _session(self) -> str:
        ours = [part for part in self.headers.get("Cookie", "").split(";") if part.strip().startswith(f"{_COOKIE}=")]
        return ours[0].partition("=")[2] if ours else ""

    def _stage(self) -> Stage:
        return self.server.sessions.get(self._session(), "login")

    def _form(self) -> dict[str, str]:
        length = self.headers.get("Content-Length", "")
        body = self.rfile.read(min(int(length), _LONGEST_BODY)) if length.isdecimal() else b""
        return dict(parse_qsl(body.decode(errors="replace")))

    def _page(self, name: str, status: int = 200, problem: str = "") -> None:
        drift = self.server.switches.is_on("drift")
        self._send(status, _PAGES.get_template(f"{name}.html").render(status=status, problem=problem, drift=drift))

    def _send(self, status: int, text: str = "", kind: str = "text/html", **headers: str) -> None:
        body = text.encode()
        self.send_response(status)
        headers |= {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (headers | {"Cache-Control": "no-store"}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass
