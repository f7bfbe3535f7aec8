"""The real command, with a real window on a virtual screen.

Pages are worked through the browser's debugging port, and the browser's own controls with xdotool.
"""

import html
import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

import pyotp
import pytest
from playwright.sync_api import sync_playwright

from pitbird.browser.find import find_browser
from pitbird.demo import app as demo
from pitbird.demo.switches import Switches
from pitbird.schema.document import Document
from tests.recorder.person import LOGIN_FORM, LOGIN_STEPS, PASSWORD
from tests.services.programs import Gitea, program_path
from tests.support.command import PITBIRD, Finished
from tests.support.site import free_port, tls_context


@pytest.fixture(scope="module")
def display():
    command = [program_path("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x1000x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as screen:
        yield f":{screen.stdout.readline().strip()}"
        screen.terminate()


class Window:
    def __init__(self, display, playwright):
        self._playwright, self._port, self._process = playwright, free_port(), None
        browser = Path("browser").absolute()
        # The address bar would ask a search engine about what is typed into it.
        browser.write_text(
            f'#!/bin/sh\nexec "{find_browser(headed=True)}" --remote-debugging-port={self._port} '
            '--host-resolver-rules="MAP * ~NOTFOUND, EXCLUDE 127.0.0.1" "$@"\n'
        )
        browser.chmod(0o755)
        self.env = {"DISPLAY": display, "PITBIRD_BROWSER": str(browser)}

    def record(self, *arguments):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [*PITBIRD, "record", *arguments]
        self._process = subprocess.Popen(command, env=os.environ | self.env, text=True, process_group=0, **pipes)
        assert self._process.stderr.readline().startswith("Recording.")
        self.browser = self._playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{self._port}")
        (self.page,) = (page for context in self.browser.contexts for page in context.pages)
        self.page.wait_for_load_state()
        return self.page

    def type(self, label, text):
        self.page.get_by_label(label).click()
        self.page.keyboard.type(text)

    def sign_in(self):
        self.type("Email", "canary@shop.example")
        self.type("Password", PASSWORD)
        self.page.get_by_text("Sign In").click()
        self.sees("Dashboard")

    def sees(self, heading):
        self.page.get_by_role("heading", name=heading).wait_for()
        self.page.wait_for_load_state()

    def xdotool(self, *arguments):
        # With no window manager, the keyboard goes to the window under the pointer.
        command = [program_path("xdotool"), "mousemove", "900", "600", *arguments]
        subprocess.run(command, env=os.environ | self.env, check=True)

    def close(self):
        self.xdotool("key", "ctrl+shift+w")
        return self.ended()

    def signal(self, number):
        """As a terminal sends it: to the whole process group."""
        os.killpg(self._process.pid, number)
        return self.ended()

    def ended(self):
        out, err = self._process.communicate(timeout=60)
        assert "Traceback" not in err and "This is a bug" not in out + err, err
        return Finished(self._process.returncode, out, err)

    def clean_up(self):
        if self._process and self._process.poll() is None:
            self.signal(signal.SIGTERM)


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture
def window(display, playwright):
    yield (opened := Window(display, playwright))
    opened.clean_up()


@pytest.fixture
def login(site):
    site.serve("/home", "<h1>Dashboard</h1>")
    return site.serve("/", LOGIN_FORM)


def written_flow(file="pitbird.yaml"):
    return Document(Path(file)).data["monitors"]["login"]["flow"]


def test_the_demo_login_is_added_to_a_manifest_when_the_window_is_closed_and_then_passes(window, pitbird, tmp_path):
    switches = Switches(tmp_path)
    switches.turn("drift", True)
    with demo.running_app(switches) as app:
        pitbird("init", f"{app.url}/login")
        before = Path("pitbird.yaml").read_text()
        page = window.record(f"{app.url}/login")
        window.type("Email", demo.EMAIL)
        window.type("Password", demo.PASSWORD)
        page.get_by_text("Log In").click()
        window.type("Code", pyotp.TOTP(demo.TOTP_SECRET).now())
        page.get_by_text("Verify").click()
        window.sees("Dashboard")
        finished = window.close()
        after = Path("pitbird.yaml").read_text()
        assert (finished.code, after.startswith(before)) == (0, True)
        assert written_flow()["outcomes"] == [{"role": "heading", "name": "Dashboard"}]
        assert demo.PASSWORD not in after + finished.out + finished.err
        for words in ("LOGIN_PASSWORD", "LOGIN_TOTP", "pitbird check login\n", "pitbird baseline login\n"):
            assert words in finished.out
        Path(".env").write_text(f"LOGIN_PASSWORD={demo.PASSWORD}\nLOGIN_TOTP={demo.TOTP_SECRET}\n")
        assert [row["status"] for row in pitbird("check", "--json").json["results"]] == ["up", "up"]


def test_giteas_login_is_written_on_ctrl_c_and_passes_only_with_the_password(window, pitbird, tmp_path):
    with Gitea(tmp_path / "gitea") as gitea:
        gitea.create_user("canary", "down-the-mine-7")
        page = window.record(gitea.url, "--id", "gitea", "-f", "my flows.yaml", "--json")
        page.get_by_role("link", name="Sign In").click()
        page.wait_for_url("**/user/login*")
        window.type("Username or Email Address", "canary")
        window.type("Password", "down-the-mine-7")
        page.get_by_role("button", name="Sign In").click()
        page.wait_for_url(f"{gitea.url}/")
        finished = window.signal(signal.SIGINT)
        assert (finished.code, list(finished.json["variables"])) == (0, ["GITEA_PASSWORD"])
        assert finished.json["next"][0] == "pitbird check gitea -f 'my flows.yaml'"
        assert [next(iter(step)) for step in finished.json["monitor"]["flow"]["steps"]] == [
            "click",
            "fill",
            "fill",
            "click",
        ]
        for password, code in (("down-the-mine-7", 0), ("another-one", 1)):
            checked = pitbird("check", "gitea", "-f", "my flows.yaml", env={"GITEA_PASSWORD": password})
            assert checked.code == code, checked.out


def test_the_address_bar_and_the_back_button_give_gotos(window, site, login):
    page = window.record(login)
    window.sign_in()
    window.xdotool("key", "ctrl+l", "type", site.serve("/reports", "<h1>Reports</h1>") + "\n")
    window.sees("Reports")
    window.xdotool("key", "alt+Left")
    window.sees("Dashboard")
    with page.context.expect_page() as opening:
        window.xdotool("key", "ctrl+t")
    window.page = opening.value
    window.page.wait_for_load_state()
    window.xdotool("key", "ctrl+l", "type", site.serve("/help", "<h1>Help</h1>") + "\n")
    window.sees("Help")
    window.close()
    assert written_flow()["steps"] == [*LOGIN_STEPS, {"goto": "/reports"}, {"goto": "/home"}, {"goto": "/help"}]
    assert written_flow()["outcomes"] == [{"role": "heading", "name": "Help"}]


def test_a_browser_that_dies_loses_nothing(window, login):
    window.record(login)
    window.sign_in()
    processes = window.browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    os.kill(next(process["id"] for process in processes if process["type"] == "browser"), signal.SIGKILL)
    assert (window.ended().code, written_flow()["steps"]) == (0, LOGIN_STEPS)


def test_the_recording_is_printed_if_its_folder_has_gone_meanwhile(window, login):
    Path("flows").mkdir()
    window.record(login, "-f", "flows/pitbird.yaml")
    window.sign_in()
    Path("flows").rmdir()
    finished = window.signal(signal.SIGTERM)
    assert (finished.code, "- click: {role: button, name: Sign In}" in finished.err) == (3, True)


def test_nothing_is_written_if_nothing_was_done(window, login):
    window.record(login)
    finished = window.close()
    assert (finished.code, "Nothing was recorded" in finished.err, Path("pitbird.yaml").exists()) == (3, True, False)


def test_an_untrusted_certificate_needs_insecure_and_a_hang_up_loses_nothing(window, pitbird, make_site, ca):
    site = make_site(tls=tls_context(ca.issue_cert("127.0.0.1")))
    site.serve("/home", "<h1>Dashboard</h1>")
    refused = pitbird("record", site.serve("/", LOGIN_FORM), env=window.env)
    assert (refused.code, "pass --insecure" in refused.err) == (3, True)
    window.record(site.url, "--insecure")
    window.sign_in()
    assert window.signal(signal.SIGHUP).code == 128 + signal.SIGHUP
    assert (written_flow()["steps"], written_flow()["insecure"]) == (LOGIN_STEPS, "true")


def test_without_a_display_it_says_so(pitbird, login, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    finished = pitbird("record", login)
    assert (finished.code, "needs a display" in finished.err) == (3, True)


def test_the_line_on_a_requirements_page_makes_the_test_that_covers_it(window, pitbird, login, api):
    api.ok("POST", "/api/requirements", {"id": "sign-in", "kind": "browser", "url": f"{login}?a=1&b=2"})
    Path("pitbird.yaml").write_text("name: shop\n")
    line = re.search(r">pitbird record (.*?)</code>", api.get("/requirements/sign-in").text)[1]
    window.record(*shlex.split(html.unescape(line)))
    window.sign_in()
    assert window.close().code == 0
    api.ok("POST", "/api/variables", {"id": "SIGN_IN_PASSWORD", "value": PASSWORD, "secret": True})
    deployed = pitbird("deploy", env=api.env)
    assert deployed.code == 0, deployed.err
    assert "Link this test" in api.get("/requirements/sign-in").text
    api.ok("PATCH", "/api/requirements/sign-in", {"tests": "sign-in"})
    api.ok("GET", f"/api/runs/{api.ok('POST', '/api/tests/sign-in/run')['id']}", wait=60)
    assert (api.ok("GET", "/api/requirements/sign-in")["coverage"], api.items("/api/monitors")) == ("covered", [])
