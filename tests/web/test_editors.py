import json
import re
from random import Random

from playwright.sync_api import expect

from pitbird.assertions.expect import Expect
from pitbird.assertions.matchers import Matchers
from pitbird.schema.plain import plain
from pitbird.web import editor_expectations
from tests.schema.entries import CHECKS, VALUES, valid_entries
from tests.web.rig import serious_violations

SECRET = "marker-7b3e90c1aa"
ODD = {
    "name": '<img src=x onerror=alert(1)> & "co"',
    "http": {
        "url": "https://a.invalid/",
        "headers": {"X-Empty": "", "__proto__": "1", "X-Token": SECRET},
        "json": {"one": 1.0, "large": 2**63 + 1, "__proto__": {"none": None}, "lines": "a\r\nb"},
    },
    "expect": {
        "status": [200, "3xx"],
        "body": [{"contains": "a\r\nb"}, {"contains": " 200 "}, {"one_of": ["a, b", '"c"', "1.10"]}],
        "json": {
            "$.a": 200,
            "$.b": "200",
            "$.c": {"equals": {"$unquoted": "1.10"}},
            "$.d": {"one_of": [1.0, "1", True, None, "x"]},
            "$.e": {"exists": False},
            "$.f": {"length": {"gt": 2}},
            "$.g": [1, "2"],
        },
    },
    "locations": ["local"],
    "fail_after": 2,
}
# As if each value had been typed, or chosen, again.
RETYPE = """() => {
  for (const input of document.querySelectorAll("#first :is(input, textarea), #later :is(input, textarea)")) {
    if (input.type === "checkbox") input.click(), input.click();
    else input.dispatchEvent(new Event("input"));
  }
}"""


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def field(within, label):
    return within.get_by_label(label, exact=True)


def disclose(page, section):
    page.locator("summary", has_text=re.compile(f"^{section}")).click()


def submit(page):
    page.get_by_role("button", name=re.compile("^(Save|Add monitor|Add test)$")).click()


def save(page):
    submit(page)
    page.wait_for_url(lambda url: not re.search("/edit$|/new/", url), wait_until="commit")


def show(page, view):
    page.get_by_role("radio", name=view, exact=True).click()
    expect(page.locator(f"#{view.lower()}-view")).to_be_visible()


def definition(api, path):
    return api.ok("GET", f"/api{path}")["definition"]


def test_the_form_offers_every_matcher_and_expectation():
    assert set(editor_expectations.MATCHERS) == set(Matchers.__annotations__)
    assert set(editor_expectations.SUBJECTS) == {info.alias or name for name, info in Expect.model_fields.items()}


def test_a_monitor_is_created_in_an_empty_project_tried_saved_and_edited(server, api, visit, site):
    url = site.serve("/health", '{"code": "200"}', headers={"Content-Type": "application/json"})
    page = visit(server, api.org, "/", role="editor")
    page.locator("main a[href^='/new/monitor']").first.click()
    submit(page)
    expect(page.locator(".field", has=field(page, "URL"))).to_contain_text("This is needed")
    expect(field(page, "URL")).to_be_focused()
    field(page, "URL").fill(url)
    expect(field(page, "Name")).to_have_value("127.0.0.1")
    click(page, "Try it now")
    expect(page.locator("#result")).to_contain_text(re.compile("Up.*HTTP status200"))
    assert api.items("/api/monitors") == []
    field(page, "Name").fill("Shop")
    save(page)
    assert page.url.endswith("/monitors/shop")
    assert definition(api, "/monitors/shop") == {"name": "Shop", "http": url}

    page.get_by_role("link", name="Edit").click()
    disclose(page, "Request")
    field(page, "Authentication").select_option("Bearer token")
    field(page, "Token").fill(SECRET)
    disclose(page, "Expectations")
    click(page, "Add expectation")
    field(page, "Expect").select_option("JSON value")
    field(page, "JSON path").fill("$.code")
    field(page, "Value").fill("200")
    click(page, "Try it now")
    expect(page.locator("#result")).to_contain_text("Down")
    field(page, "Value").fill('"200"')
    disclose(page, "Schedule")
    field(page, "Every").fill("often")
    disclose(page, "Schedule")
    submit(page)
    expect(field(page, "Every")).to_have_attribute("aria-invalid", "true")
    assert serious_violations(page) == []
    field(page, "Every").fill("5m")
    disclose(page, "Tags")
    field(page, "Tags").fill("web")
    save(page)
    assert definition(api, "/monitors/shop") == {
        "name": "Shop",
        "http": {"url": url, "auth": {"bearer": "${SHOP_BEARER}"}},
        "expect": {"json": {"$.code": "200"}},
        "every": "5m",
        "tags": ["web"],
    }

    page.goto("/monitors/shop/edit")
    assert SECRET not in page.content()
    field(page, "URL").fill(site.serve("/other"))
    click(page, "Try it now")
    expect(page.locator("#result dl")).to_be_visible()
    assert [seen.headers["Authorization"] for seen in site.seen if seen.path == "/other"] == [f"Bearer {SECRET}"]


def test_a_flow_is_built_and_rearranged_by_keyboard_and_tried(server, api, visit, site):
    url = site.serve("/", "<label>City <input></label><button onclick='this.after(`Sent`)'>Send</button>")
    page = visit(server, api.org, "/new/test?type=flow")
    field(page, "Start page").fill(url)
    expect(page.locator("#recorder")).to_contain_text(f"pitbird record {url}")
    steps = page.get_by_role("group", name="Steps").get_by_role("listitem")
    for _ in range(3):
        page.get_by_role("button", name="Add step").press("Enter")
    field(steps.first, "Named").fill("Send")
    field(steps.last, "Action").select_option("Type into a field")
    page.get_by_role("button", name="Move step 3 up").press("Enter")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Remove step 3").press("Enter")
    field(page.get_by_role("group", name="What proves"), "Text").fill("Sent")
    submit(page)
    expect(field(steps.first, "Label")).to_be_focused()
    page.keyboard.type("City")
    field(steps.first, "Value").fill("007")
    click(page, "Try it now")
    expect(page.locator("#result")).to_contain_text("Passed", timeout=90_000)
    assert serious_violations(page) == []
    save(page)
    assert api.items("/api/tests")[0]["definition"]["flow"] == {
        "url": url,
        "steps": [{"fill": {"label": "City", "value": "007"}}, {"click": {"role": "button", "name": "Send"}}],
        "outcomes": [{"text": "Sent"}],
    }


def test_yaml_is_edited_with_its_mistakes_at_their_lines_and_never_overwrites_another_change(server, api, visit, site):
    beat = {"heartbeat": {"period": "1h"}}
    api.ok("POST", "/api/notifications", {"id": "ops", "webhook": site.url})
    api.ok("POST", "/api/monitors", {"id": "backup", **beat})
    page = visit(server, api.org, "/new/monitor")
    expect(field(page.get_by_role("group", name="Channels"), "ops")).to_be_checked()

    page.goto("/monitors/backup/edit")
    show(page, "YAML")
    yaml, refusal = field(page, "Definition as YAML"), page.locator("#refusal")
    expect(yaml).to_have_value("heartbeat:\n  period: 1h\n")
    yaml.fill("heartbeat:\n  period: soon\n")
    page.get_by_role("radio", name="Form").click()
    expect(refusal).to_contain_text("Line 2: heartbeat.period")
    expect(page.get_by_role("radio", name="YAML")).to_be_checked()
    yaml.fill("heartbeat:\n  period: 2h\nnotify: nobody\n")
    submit(page)
    expect(refusal).to_contain_text(re.compile("Line 3: .*nobody"))
    yaml.fill("heartbeat:\n  period: 2h\n")
    show(page, "Form")
    expect(field(page.locator("#first"), "Every")).to_have_value("2h")

    api.ok("PATCH", "/api/monitors/backup", {"name": "Theirs"})
    submit(page)
    expect(page.get_by_text("Somebody changed this monitor")).to_be_visible()
    assert definition(api, "/monitors/backup") == {"name": "Theirs", **beat}


def varied_monitors(api, random, each):
    """Paused, so that the server dials none of their addresses. Some are invalid once their references are filled."""
    for name, value in VALUES.items():
        api.ok("POST", "/api/variables", {"id": name, "value": value, "secret": False})
    for odd in (ODD, {"dns": "a.invalid", "expect": {"answers": ["192.0.2.1", "5"]}}):
        yield api.ok("POST", "/api/monitors", odd | {"paused": True})
    for kind in CHECKS:
        entries = sorted(map(plain, valid_entries(kind, random, 12 * each)), key=lambda entry: -len(str(entry)))
        answers = (api.post("/api/monitors", json=entry | {"paused": True}) for entry in entries)
        saved = (answer.json() for answer in answers if answer.is_success)
        yield from (next(saved) for _ in range(each))


def test_opening_retyping_viewing_as_yaml_and_saving_change_nothing(server, api, visit):
    page = visit(server, api.org, "/new/monitor")
    for before in varied_monitors(api, Random(7), each=1):
        for is_handled in (False, True):
            page.goto(f"/monitors/{before['id']}/edit")
            if is_handled:
                page.evaluate(RETYPE)
                show(page, "YAML")
                yaml = field(page, "Definition as YAML")
                yaml.fill(yaml.input_value() + "# read again\n")
                show(page, "Form")
            save(page)
            after = api.ok("GET", f"/api/monitors/{before['id']}")
            assert json.dumps(after["definition"]) == json.dumps(before["definition"])
            assert after["revision"] == before["revision"], "a sealed value has changed"


def test_an_edit_keeps_what_an_import_wrote_also_where_the_form_has_no_field(server, api, visit):
    oauth2 = {"token_url": "https://id.invalid/t", "client_id": "me", "client_secret": SECRET, "scopes": ["a"]}
    records = {"rcode": ["NOERROR", "NXDOMAIN"], "records": {"authority": {"all_match": "SOA"}}}
    moved = [
        {"http": {"url": "https://a.invalid", "server_name": "b.invalid", "auth": {"oauth2": oauth2}}, "invert": True},
        {"http": "https://a.invalid", "expect": {"http_version": ["1.1", "2"], "status": {"ge": 100}}},
        {"dns": {"name": "a.invalid", "server": "192.0.2.1:54", "tcp": True, "recursion": False}, "expect": records},
        {"heartbeat": {"period": "1d", "grace": "1s", "push": {"kuma": f"{SECRET}-kuma"}}},
        {"heartbeat": {"period": "1d", "push": {"gatus": {"key": "cron_sync", "token": SECRET}}}},
    ]
    page = visit(server, api.org, "/new/monitor")
    for entry in moved:
        before = api.ok("POST", "/api/monitors", entry | {"labels": {"instance": "a", "job": "b"}, "paused": True})
        page.goto(f"/monitors/{before['id']}/edit")
        page.evaluate(RETYPE)
        field(page, "Name").fill("Renamed")
        save(page)
        assert definition(api, f"/monitors/{before['id']}") == before["definition"] | {"name": "Renamed"}


def test_the_form_says_that_a_manifest_will_undo_the_edit(server, api, visit):
    bundle = {"name": "shop", "resources": {"tests": {"home": {"http": "https://a.invalid"}}}}
    api.ok("POST", "/api/manifests/deploy", bundle)
    page = visit(server, api.org, "/tests/home/edit")
    expect(page.get_by_text("The manifest shop manages this test")).to_be_visible()
    expect(page.get_by_role("radio", name="Heartbeat")).to_have_count(0)
