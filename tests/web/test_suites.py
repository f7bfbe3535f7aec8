import html
import re
import shlex
import threading
from datetime import UTC, datetime
from pathlib import Path

import pytest
from playwright.sync_api import expect

from pitbird.web.suites.jobs import _Draft, _next_runs
from tests.support.server import Api
from tests.web.rig import serious_violations
from tests.web.test_settings import confirm, fill, follow, press, read, save, stored  # noqa: F401

MARKUP = "<b>Tea</b> & 'co\""


def text_of(response, part="main"):
    assert response.status_code == 200, response.text
    inside = response.text.partition(f'id="{part}"')[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", inside)).split())


def run(api, path):
    return api.ok("GET", f"/api/runs/{api.ok('POST', f'/api/{path}/run')['id']}", wait=60)["id"]


@pytest.fixture
def shop(api, site):
    """The tests `good` and `bad`, which have not run."""
    api.ok("POST", "/api/tests", {"id": "good", "name": MARKUP, "http": site.serve("/good")})
    api.ok("POST", "/api/tests", {"id": "bad", "name": "Bad", "http": site.serve("/bad", status=500)})


def test_a_job_is_ordered_by_keyboard_followed_live_cancelled_and_triggered(server, api, visit, site, shop):
    gate = threading.Event()
    slow = site.route("/slow", lambda request: (gate.wait(60), request.reply()))
    api.ok("POST", "/api/tests", {"id": "slow", "name": "Slow", "http": slow, "timeout": "60s"})
    page = visit(server, api.org, "/new/job", timezone_id="Europe/Berlin")
    fill(page, {"Name": "Smoke", "Schedule": "30 2 1 1 *"})
    expect(page.locator("#next-runs")).to_contain_text(re.compile(r"in Europe/Berlin: \w+ 1 Jan \d+, 02:30"))
    for name in ("Slow", "Bad", MARKUP):
        press(page, f"Add {name}")
    page.get_by_label(f"Move {MARKUP} up").focus()
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    assert serious_violations(page) == []
    save(page, "Add job")
    job = {"name": "Smoke", "tests": ["good", "slow", "bad"], "cron": "30 2 1 1 *", "timezone": "Europe/Berlin"}
    assert stored(api, "jobs/smoke") == job

    save(page, "Run now")
    results = page.locator("#run tbody .status")
    expect(results).to_have_text(["Passed", "Running", "Waiting"])
    confirm(page, "Cancel run")
    expect(results).to_have_text(["Passed", "No verdict", "Not run"])
    save(page, "Run again")
    expect(results).to_have_text(["Passed", "Running", "Waiting"])
    gate.set()
    expect(results).to_have_text(["Passed", "Passed", "Failed"])
    with page.expect_download() as download:
        page.get_by_text("Download JUnit").click()
    assert 'failures="1"' in Path(download.value.path()).read_text()

    follow(page, "Smoke")
    fill(page, {"Name": "CI"})
    press(page, "Create key")
    line = shlex.split(page.locator("#keys code", has_text="curl").inner_text())
    key = page.locator("[data-result=key]").inner_text()
    with Api(server.url, key) as pipeline:
        assert pipeline.post(line[-1]).status_code == 202
    expect(page.locator("#job")).to_contain_text("By trigger key")
    page.reload()
    assert key not in page.content()

    hidden = {"remind_every": "1h", "tags": ["a, b"]}
    follow(page, "Edit")
    api.ok("PATCH", "/api/jobs/smoke", hidden)
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("nothing was saved")
    page.reload()
    press(page, "Remove Slow")
    save(page)
    assert stored(api, "jobs/smoke") == job | hidden | {"tests": ["good", "bad"]}


def test_a_requirement_is_written_linked_covered_and_given_a_document(server, api, visit, shop):
    page = visit(server, api.org, "/new/requirement", "editor")
    fill(page, {"What must work": "Sign in", "Tags": "shop, login"})
    page.get_by_label("It is about").select_option("browser")
    save(page, "Add requirement")
    fill(page, {"On which page": "https://shop.example/login"})
    press(page, "Show the command")
    expect(page.locator("#recorder")).to_contain_text("pitbird record https://shop.example/login --test --id sign-in")

    follow(page, "Link an existing test")
    press(page, f"Add {MARKUP}")
    save(page)
    expect(page.locator("#why")).to_have_text(f"Missing because {MARKUP} has never been run.")
    press(page, "Run")
    expect(page.locator("#why")).to_have_text(f"Covered because {MARKUP} passed in its latest run.")
    assert stored(api, "requirements/sign-in")["tags"] == ["shop", "login"]

    page.get_by_label("A file").set_input_files({"name": "Übersicht.html", "mimeType": "text/html", "buffer": b"<p>"})
    press(page, "Upload")
    with page.expect_download() as download:
        page.get_by_role("link", name="Übersicht.html").click()
    assert Path(download.value.path()).read_bytes() == b"<p>"
    assert serious_violations(page) == []


def test_coverage_is_counted_filtered_and_explained_by_the_runs_that_decide_it(api, read, site, shop):  # noqa: F811
    for test in ("edited", "n1", "n2", "n3", "n4"):
        api.ok("POST", "/api/tests", {"id": test, "http": f"{site.url}/good"})
    good, bad, edited = (run(api, f"tests/{test}") for test in ("good", "bad", "edited"))
    api.ok("PATCH", "/api/tests/edited", {"timeout": "3s"})
    sentences = {
        ("good",): f"Covered because {MARKUP} passed in its latest run.",
        ("good", "bad", "n1"): "Failing because Bad failed in its latest run.",
        ("good", "edited", "n1"): "Missing because edited has changed since its latest run, and n1 has never been run.",
        ("n1", "n2", "n3", "n4"): "n3 has never been run, and 1 more test cannot count yet.",
        (): "Missing because no test is linked to it.",
    }
    for tests in sentences:
        api.ok("POST", "/api/requirements", {"tests": tests, "tags": ["some"] if len(tests) == 3 else []})
    everything = read("/requirements", "viewer")
    assert "5 All 1 Failing 3 Missing 1 Covered" in text_of(everything)
    assert [one for one in sentences.values() if one not in text_of(everything)] == []
    assert set(re.findall(r'href="/runs/(\w+)"', everything.text)) == {good, bad, edited}
    some = read("/requirements", coverage="failing", tag="some")
    assert "2 All 1 Failing 1 Missing 0 Covered" in text_of(some)
    assert re.findall(r'href="/runs/(\w+)"', some.text) == [bad]


def test_the_recorders_line_is_quoted_comes_first_and_takes_no_id_that_is_in_use(api, read, site, shop):  # noqa: F811
    url = "https://shop.example/?a=$(id)&b='x';`y`#top"
    api.ok("POST", "/api/monitors", {"id": "good-2", "http": site.url, "paused": True})
    api.ok("POST", "/api/requirements", {"id": "good", "kind": "browser", "url": url})
    page = read("/requirements/good", "editor").text
    line = html.unescape(re.search(r">(pitbird record .*?)</code>", page)[1])
    assert shlex.split(line) == ["pitbird", "record", url, "--test", "--id", "good-3"]
    assert page.index("pitbird record") < page.index("Write a test by hand")
    api.ok("PATCH", "/api/requirements/good", {"kind": None})
    assert "pitbird record" not in read("/requirements/good").text


@pytest.mark.parametrize(
    "url", ["--help", "https://me:pw@a.example", "https://a.example/${KEY}", "https://a.example/\nb"]
)
def test_a_requirement_starts_only_at_a_plain_address(api, url):
    refusal = api.post("/api/requirements", json={"kind": "browser", "url": url})
    assert (refusal.status_code, refusal.json()["error"]["problems"][0]["path"]) == (422, ["url"])


def test_a_test_shows_its_own_results_from_jobs_too_and_runs_are_filtered(api, read, shop):  # noqa: F811
    api.ok("POST", "/api/jobs", {"id": "smoke", "tests": ["good", "bad"]})
    api.ok("POST", "/api/requirements", {"name": "Tea is sold", "tests": "good"})
    alone, in_job = run(api, "tests/good"), run(api, "jobs/smoke")
    page = text_of(read("/tests/good", "viewer"))
    assert re.findall(r"(\w+) (In the job smoke|On its own)", page) == [
        ("Passed", "In the job smoke"),
        ("Passed", "On its own"),
    ]
    assert re.search("Tea is sold ?Covered.*tests: good: name:", page)
    for filters, found in [({}, [in_job, alone]), ({"status": "down"}, [in_job]), ({"kind": "test"}, [alone])]:
        assert re.findall(r'href="/runs/(\w+)"', read("/runs", **filters).text) == found

    api.ok("PATCH", "/api/tests/good", {"timeout": "3s"})
    assert f"Outdated {MARKUP}" in text_of(read("/tests"))
    api.ok("DELETE", "/api/jobs/smoke")
    assert "smoke, which has been deleted" in text_of(read(f"/runs/{in_job}"))


def test_a_search_among_services_keeps_the_chosen_health(api):
    api.ok("POST", "/api/sre/services", {"id": "shop"})
    assert '<input type="hidden" name="health" value="unknown">' in api.get("/services?health=unknown").text


def test_the_form_says_when_a_schedule_runs_or_what_is_wrong_with_it():
    now = datetime(2027, 3, 27, 12, tzinfo=UTC).timestamp()
    assert "Sun 28 Mar 2027, 03:00 · Mon 29 Mar 2027, 02:30" in _next_runs(
        _Draft(cron="30 2 * * *", timezone="Europe/Berlin"), now
    )
    assert "not a cron expression" in _next_runs(_Draft(cron="daily"), now)
    assert "not a time zone" in _next_runs(_Draft(cron="* * * * *", timezone="Mars"), now)
