from tests.support.site import free_port


def test_a_canary_reports_its_verdict_without_the_urls_query_or_a_header(pitbird, api, site):
    url = site.serve("/", "broken", 500)
    done = pitbird(
        "canary", f"{url}?key=hunter2", "--quick", "--no-browser", "--header", "X-Key: swordfish", env=api.env
    )
    [listed] = api.items("/api/deployments", kind="canary", outcome="BROKEN")
    detail = api.get(f"/api/deployments/{listed['id']}")
    assert (done.code, listed["name"], detail.json()["summary"]["samples"][0]["status"]) == (1, url, 500)
    assert not any(secret in detail.text for secret in ("hunter2", "swordfish"))


def test_a_server_that_is_away_changes_neither_verdict_nor_exit_code(pitbird, site):
    env = {"PITBIRD_URL": f"http://127.0.0.1:{free_port()}", "PITBIRD_TOKEN": "pit_live_something"}
    done = pitbird("canary", site.serve("/", "<p>Hello</p>"), "--quick", "--no-browser", "--json", env=env)
    assert (done.code, done.json["verdict"], "was not reported" in done.err) == (0, "HEALTHY", True)
