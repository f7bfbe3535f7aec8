import json
import signal
import subprocess
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPCookieProcessor, build_opener

import pyotp
import pytest

from pitbird.demo.app import EMAIL, PASSWORD, TOTP_SECRET, running_app
from pitbird.demo.switches import Switches
from tests.support.command import PITBIRD


class Visitor:
    def __init__(self, url):
        self._url, self._opener = url, build_opener(HTTPCookieProcessor(CookieJar()))

    def visit(self, path, **form):
        """The status and the path where it ended."""
        try:
            response = self._opener.open(self._url + path, urlencode(form).encode() or None)
        except HTTPError as error:
            response = error
        with response:
            self.page = response.read().decode()
            return response.status, urlsplit(response.url).path


@pytest.fixture
def app(tmp_path):
    with running_app(Switches(tmp_path)) as running:
        yield running


def test_only_the_right_password_opens_the_dashboard(app):
    visitor = Visitor(app.url)
    assert visitor.visit("/dashboard") == (200, "/login")
    assert visitor.visit("/login", email=EMAIL, password="wröng") == (401, "/login")
    assert visitor.visit("/login", email=EMAIL, password=PASSWORD) == (200, "/dashboard")
    assert "<h1>Dashboard</h1>" in visitor.page
    assert Visitor(app.url).visit("/dashboard") == (200, "/login")
    visitor.visit("/logout", leave="")
    assert visitor.visit("/dashboard") == (200, "/login")


def test_drift_renames_the_button_and_changes_nothing_else_on_the_login_page(app):
    visitor = Visitor(app.url)
    visitor.visit("/login")
    before = visitor.page
    app.switches.turn("drift", True)
    visitor.visit("/login")
    assert before != visitor.page == before.replace("Sign In", "Log In")


def test_drift_asks_for_a_real_code_after_the_password(app):
    app.switches.turn("drift", True)
    visitor, totp = Visitor(app.url), pyotp.TOTP(TOTP_SECRET)
    assert visitor.visit("/mfa", code=totp.now()) == (200, "/login")
    assert visitor.visit("/login", email=EMAIL, password=PASSWORD) == (200, "/mfa")
    assert visitor.visit("/dashboard") == (200, "/mfa")
    assert visitor.visit("/mfa", code=totp.at(0)) == (401, "/mfa")
    assert visitor.visit("/mfa", code=totp.now()) == (200, "/dashboard")


def test_commands_switch_the_running_app_and_refuse_once_it_has_stopped(pitbird):
    with subprocess.Popen([*PITBIRD, "demo", "serve", "--port", "0", "--json"], stdout=subprocess.PIPE) as server:
        try:
            facts = json.loads(server.stdout.readline())
            visitor = Visitor(facts["url"])
            assert f"{facts['url']}/login" in Path(facts["manifest"]).read_text()
            assert pitbird("check", "home", "-f", facts["manifest"]).code == 0
            assert "already running" in pitbird("demo", "serve", "--port", "0").err
            assert pitbird("demo", "break", "on").code == pitbird("demo", "drift", "on").code == 0
            assert visitor.visit("/login") == (500, "/login")
            assert pitbird("demo", "break", "off").code == 0
            assert visitor.visit("/login") == (200, "/login")
            assert "Log In" in visitor.page
        finally:
            server.terminate()
    assert server.returncode == 128 + signal.SIGTERM
    refused = pitbird("demo", "drift", "off")
    assert (refused.code, "not running" in refused.err) == (2, True)


def test_a_port_in_use_gets_one_message(pitbird, site):
    finished = pitbird("demo", "serve", "--port", site.port)
    assert (finished.code, f"Cannot listen on port {site.port}" in finished.err) == (2, True)


def test_a_broken_app_still_receives_alerts(app):
    app.switches.turn("break", True)
    visitor = Visitor(app.url)
    assert (visitor.visit("/api/health")[0], visitor.visit("/hooks/alerts", title="Down")[0]) == (500, 200)
