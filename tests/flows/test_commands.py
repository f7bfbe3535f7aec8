import json
from pathlib import Path

from pitbird.cli.main import run
from tests.flows.rig import SEES_DASHBOARD, manifest_of
from tests.support.checking import write_manifest
from tests.support.site import free_port


def test_only_passing_flows_are_saved_and_only_by_this_command(pitbird, shop):
    Path("ops").mkdir()
    dead = {"url": f"http://127.0.0.1:{free_port()}", "outcomes": [SEES_DASHBOARD]}
    manifest = write_manifest(manifest_of({"login": shop.flow(), "dead": dead}), "ops/pitbird.json")
    first = pitbird("baseline", "-f", manifest, "--json")
    assert first.code == 1
    assert [row["saved_version"] for row in first.json["results"]] == [1, None]
    file = Path("ops/pitbird.baselines.json")
    saved = file.read_text()
    assert list(json.loads(saved)["flows"]) == ["login"]

    shop.site.close()
    assert pitbird("baseline", "login", "-f", manifest).code == 1
    assert file.read_text() == saved


def test_a_check_that_is_no_flow_has_no_baseline():
    write_manifest({"monitors": {"home": {"http": "http://127.0.0.1:1"}}})
    assert (run(["baseline"]), run(["baseline", "home"])) == (2, 2)


def test_without_a_browser_a_flow_is_unknown_and_says_how_to_install_one(pitbird, shop):
    write_manifest(manifest_of({"login": shop.flow()}))
    nowhere = {"PATH": "/nowhere", "PLAYWRIGHT_BROWSERS_PATH": "/nowhere", "PITBIRD_BROWSER": ""}
    for command in ("check", "baseline"):
        finished = pitbird(command, "--json", env=nowhere)
        (row,) = finished.json["results"]
        assert (finished.code, row["status"], row["reason"], row["drift"]) == (3, "unknown", "no_browser", None)
        assert "playwright install chromium" in row["message"]
    assert not Path("pitbird.baselines.json").exists()


def test_repeat_shows_the_worst_of_the_rounds(pitbird, site):
    statuses = iter([200, 500, 200])
    write_manifest(
        {"monitors": {"flaky": {"http": site.route("/", lambda request: request.reply("", next(statuses)))}}}
    )
    finished = pitbird("check", "--repeat", "3")
    assert finished.code == 1 and "(1 of 3 runs were not up)" in finished.out
