import html
import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from pitbird.monitors.maintenance import MAINTENANCE
from pitbird.projects import editing
from pitbird.web.settings.maintenance import _row
from tests.accounts.rig import PASSWORD
from tests.support.server import Api
from tests.web.rig import serious_violations, session_of


def press(page, name):
    page.get_by_role("main").get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("main").get_by_role("link", name=name, exact=True).click()
    page.wait_for_load_state()


def save(page, name="Save"):
    with page.expect_navigation():
        press(page, name)


def confirm(page, name):
    press(page, name)
    page.get_by_role("dialog").get_by_role("button", name=name).click()


def fill(page, values):
    for label, value in values.items():
        page.get_by_label(re.compile(f"^{label}")).fill(value)


def stored(api, path):
    return api.ok("GET", f"/api/{path}")["definition"]


@pytest.fixture
def read(server, api):
    """A page's answer for a member with that role."""

    def get(path, role="owner", **params):
        with Api(server.url) as browser:
            browser.cookies["pitbird_session"] = session_of(server, api.org, role)
            return browser.get(path, params=params or None)

    return get


def test_a_channel_is_added_tested_and_edited_without_losing_what_the_form_does_not_show(server, api, visit, site):
    received = []
    hook = site.route("/hook-7f3a", lambda request: (received.append(request.headers), request.reply()))
    page = visit(server, api.org, "/settings", "editor")
    follow(page, "Webhook")
    fill(page, {"Name": "Ops", "URL": "nonsense", "Signing secret": "sign-7f3a"})
    press(page, "Add channel")
    expect(page.get_by_role("alert")).to_have_text(re.compile("^URL: expected a URL"))
    fill(page, {"URL": hook})
    save(page, "Add channel")
    follow(page, "Edit Ops")
    api.ok("PATCH", "/api/notifications/ops", {"webhook": {"headers": {"X-Team": "team-7f3a"}}})
    fill(page, {"Name": "Night shift"})
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("changed after you opened the page")

    page.reload()
    assert "7f3a" not in page.content()
    assert serious_violations(page) == []
    fill(page, {"Name": "Night shift"})
    save(page)
    press(page, "Send a test")
    expect(page.locator("tbody")).to_contain_text("Delivered")
    assert received[0]["X-Team"] == "team-7f3a" and received[0]["webhook-signature"]

    follow(page, "Edit Night shift")
    fill(page, {"URL": site.serve("/gone", status=410)})
    page.get_by_label("Remove the signing secret").check()
    save(page)
    press(page, "Send a test")
    expect(page.locator("#toast")).to_contain_text(re.compile("The test failed.*410"))
    assert stored(api, "notifications/ops")["webhook"].keys() == {"url", "headers"}

    api.ok("POST", "/api/monitors", {"id": "backup", "heartbeat": {"period": "1d"}, "notify": ["ops"]})
    follow(page, "Edit Night shift")
    confirm(page, "Delete")
    expect(page.locator("#toast")).to_contain_text("backup")
    api.ok("DELETE", "/api/monitors/backup")
    confirm(page, "Delete")
    expect(page.get_by_text("No channels yet")).to_be_visible()


def test_saving_an_untouched_form_changes_nothing(server, api, visit):
    mail = {"host": "127.0.0.1", "port": 2525, "from": "a@shop.test", "to": ['"Ops, EU" <b@shop.test>', "c@shop.test"]}
    single = {"start": "2031-01-31 22:00:30", "end": "2031-02-01 01:00", "timezone": "Asia/Tokyo"}
    made = {
        ("notifications", "channels", "mail"): {"email": mail | {"username": "u", "password": "hunter2-hunter2"}},
        ("notifications", "channels", "chat"): {"slack": "http://127.0.0.1:9/hook"},
        ("notifications", "channels", "pager"): {"pagerduty": {"routing_key": "key", "url": "http://127.0.0.1:9/"}},
        ("variables", "variables", "TEXT"): {"secret": False, "value": "\r\none\r\ntwo"},
        ("variables", "variables", "KEY"): {"value": "s3cret", "origins": ["https://a.test", "https://b.test"]},
        ("tags", "tags", "team/a b"): {},
        ("maintenance", "maintenance", "once"): single | {"tags": ["team/a b"]},
        ("maintenance", "maintenance", "monthly"): {"cron": "0 2 1 * *", "duration": "90m", "all": True},
        ("maintenance", "maintenance", "weekly"): {"cron": "5 2 * * 0,6", "duration": "1h", "all": True},
    }
    page = visit(server, api.org, "/settings", "editor", timezone_id="America/New_York")
    for (section, tab, id), definition in made.items():
        before = api.ok("POST", f"/api/{section}", definition | {"id": id})
        page.goto(f"/settings/{tab}/{id}")
        save(page)
        after = api.ok("GET", f"/api/{section}/{id}")
        assert (after["definition"], after["revision"]) == (before["definition"], before["revision"])


def test_a_window_is_planned_in_the_readers_time_zone_and_then_made_to_repeat(server, api, visit):
    api.ok("POST", "/api/monitors", {"name": "Backup", "heartbeat": {"period": "1d"}})
    page = visit(server, api.org, "/new/maintenance", "editor", timezone_id="America/New_York")
    fill(page, {"Name": "Upgrade", "Starts$": "2031-07-01T22:00", "Ends": "2031-07-01T23:30"})
    page.get_by_label("Backup").check()
    api.ok("POST", "/api/monitors", {"name": "Later", "heartbeat": {"period": "1d"}})
    page.get_by_label("Search monitors").fill("lat")
    page.get_by_label("Later").check()
    assert serious_violations(page) == []
    save(page, "Add maintenance window")
    expect(page.locator("tbody")).to_contain_text("Next on 1 Jul 2031, 22:00")
    window = stored(api, "maintenance/upgrade")
    assert window["start"].startswith("2031-07-02T02:00") and window["monitors"] == ["backup", "later"]

    follow(page, "Edit Upgrade")
    page.get_by_label("Repeats").select_option("weekly")
    page.get_by_label("Sat").check()
    page.get_by_label("Covers").select_option("all")
    save(page)
    expect(page.locator("tbody")).to_contain_text("Every Sat at 02:00")
    weekly = {"cron": "0 2 * * 6", "duration": "1h", "timezone": "America/New_York", "all": True}
    assert stored(api, "maintenance/upgrade") == weekly | {"name": "Upgrade"}


def test_the_next_opening_is_right_across_a_change_of_the_clocks(db, scope):
    definition = {"cron": "0 9 * * 1", "duration": "1h", "timezone": "Europe/Berlin", "all": True}
    with db.writing() as tx:
        window = editing.create(tx, scope, None, MAINTENANCE, definition)
    row = _row(window, datetime(2027, 3, 26, tzinfo=UTC).timestamp())
    assert row.until == datetime(2027, 3, 29, 7, tzinfo=UTC).timestamp()


def test_a_new_file_does_not_replace_a_variable_of_its_name(server, api, visit):
    api.ok("POST", "/api/variables", {"id": "TAKEN", "value": "s3cret"})
    page = visit(server, api.org, "/new/variable?type=file", "editor")
    fill(page, {"Name": "TAKEN", "Only send": "https://a.test\nhttps://b.test"})
    page.get_by_label("File", exact=True).set_input_files({"name": "ca.pem", "mimeType": "text/plain", "buffer": b"x"})
    press(page, "Add variable")
    expect(page.get_by_role("alert")).to_contain_text("There is already a variable")
    fill(page, {"Name": "CA"})
    save(page, "Add variable")
    expect(page.locator("tbody")).to_contain_text("Goes only to https://a.test, https://b.test")
    assert api.put("/api/variables/CA/file", files={"file": b"y"}, headers={"If-Match": '"0"'}).status_code == 412


def test_an_owner_invites_a_colleague_makes_a_token_and_starts_a_project(server, api, visit):
    page = visit(server, api.org, "/settings/members")
    fill(page, {"Email": (email := f"zoé.{api.org}@exämple.test")})
    press(page, "Create invitation link")
    expect(link := page.locator("[data-result=link]")).to_contain_text("/invitation#")
    guest = visit(server, path=link.inner_text())
    fill(guest, {"Choose a password": PASSWORD})
    save(guest, "Create account and join")
    guest.goto("/settings/account")
    fill(guest, {"Current password": PASSWORD, "New password": PASSWORD * 2})
    save(guest, "Change password")
    assert guest.request.post("/api/sign-in", data={"email": email, "password": PASSWORD * 2}).ok
    page.reload()
    page.get_by_label(f"Role of {email}").select_option("editor")
    save(page)
    assert guest.request.get("/api/whoami").json()["role"] == "editor"

    follow(page, "Projects")
    fill(page, {"Name": "Stage"})
    save(page, "Create and open")
    expect(page.get_by_label("Project: Stage")).to_be_visible()
    page.get_by_role("link", name="Settings", exact=True).click()
    follow(page, "Tokens")
    fill(page, {"Name": "CI"})
    page.get_by_label("Expires").select_option("Never")
    press(page, "Create token")
    expect(page.locator("tbody")).to_contain_text("Never")
    with Api(server.url, page.locator("[data-result=token]").inner_text()) as robot:
        assert robot.ok("GET", "/api/whoami")["project"]["name"] == "Stage"
        confirm(page, "Revoke")
        expect(page.locator("tbody")).to_contain_text("Revoked")
        assert robot.get("/api/whoami").status_code == 401

    follow(page, "Projects")
    page.get_by_role("row", name="default").get_by_role("button", name="Rename").click()
    fill(page, {"New name": "Live"})
    save(page)
    page.get_by_label("Project: Stage").click()
    page.get_by_role("button", name="Live").click()
    expect(page.get_by_label("Project: Live")).to_be_visible()

    page.goto("/settings/projects")
    page.get_by_role("row", name="Stage").get_by_role("button", name="Delete").click()
    fill(page, {"Type its name to confirm": "Live"})
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_role("dialog")).to_contain_text("give its name: Stage")
    fill(page, {"Type its name to confirm": "Stage"})
    page.get_by_role("button", name="Delete for good").click()
    expect(page.locator("tbody")).not_to_contain_text("Stage")

    page.goto("/settings/audit")
    page.get_by_label("About").select_option("member")
    fill(page, {"From": "2020-01-01T00:00"})
    save(page, "Filter")
    expect(page.locator("tbody tr").first).to_contain_text(f"changed the role of {email} from viewer to editor")
    expect(page.get_by_label("From")).to_have_value("2020-01-01T00:00")


def test_a_viewer_gets_no_tab_form_or_secret_that_is_not_theirs(api, read):
    api.ok("POST", "/api/variables", {"id": "KEY", "value": "s3cret-7f3a"})
    shown = read("/settings/variables", "viewer").text
    assert "KEY" in shown and not re.search("7f3a|/settings/tokens|/settings/audit|/new/|/variables/KEY", shown)
    for path in ("/settings/tokens", "/settings/audit", "/settings/variables/KEY", "/new/channel", "/new/maintenance"):
        assert read(path, "viewer").status_code == 403
    assert "7f3a" not in read("/settings/variables/KEY").text


def test_a_tag_in_use_says_why_it_cannot_be_deleted(api, read):
    api.ok("POST", "/api/monitors", {"heartbeat": {"period": "1d"}, "tags": ["web"]})
    api.ok("POST", "/api/tags", {"id": "idle"})
    used = read("/settings/tags/web").text
    assert "In use by 1 monitor" in used and "DELETE" not in used
    assert "DELETE /api/tags/idle" in read("/settings/tags/idle").text


def test_the_audit_log_reads_as_sentences_and_comes_in_pages(api, read):
    api.ok("POST", "/api/tags", {"id": "{name}<b>"})
    api.ok("PATCH", "/api/tags/{name}<b>", {"color": "#123456"})
    first = read("/settings/audit", action="tag", limit=1).text
    assert "changed the tag “{name}&lt;b&gt;”" in first and "Changed: color" in first
    following = html.unescape(re.search(r'href="([^"]*)">Next page', first)[1])
    assert "created the tag “{name}&lt;b&gt;”" in read(f"/settings/audit{following}").text
