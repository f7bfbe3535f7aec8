from types import SimpleNamespace

from playwright.sync_api import expect

from tests.demo.rig import running_demo
from tests.web.rig import serious_violations


def test_the_demos_story_works_by_clicking_from_the_printed_link(visit):
    with running_demo() as demo:
        link = demo.link()
        assert "HEALTHY" in demo.out
        page = visit(SimpleNamespace(url=link), path=link)
        sections, alerts = page.get_by_role("navigation", name="Sections"), page.locator("#alerts tbody tr")
        runs = page.locator("#runs li")

        def go_to(section):
            sections.get_by_role("link", name=section).click()

        def open_the_plan():
            go_to("Canaries")
            page.get_by_role("link", name="Sign-in", exact=True).click()

        def run_the_canary(number, outcome):
            open_the_plan()
            page.get_by_role("button", name="Run Canary Now").click()
            expect(runs).to_have_count(number)
            expect(runs.first.locator(".status")).to_have_text(outcome)

        def expect_alerts(*states):
            go_to("Alerts")
            expect(alerts.locator("> td > .status")).to_have_text(list(states))

        def expect_all_green():
            go_to("Overview")
            expect(page.locator("main tbody .status")).to_have_text(["Up"] * 6)

        expect_all_green()
        page.get_by_text("What to try").click()
        assert serious_violations(page) == []
        page.get_by_role("switch", name="Drift").click()
        expect(page.get_by_role("switch", name="Drift")).to_be_checked()

        run_the_canary(4, "Degraded")
        expect(page.locator("#drift")).to_have_text("Critical · 72")
        expect_alerts("Open")
        expect(alerts).to_contain_text(["Critical"])
        expect(alerts).to_contain_text(["severity 72"])

        page.get_by_role("button", name="Acknowledge").click()
        expect(alerts).to_contain_text(["Acknowledged by demo@pitbird.example"])
        run_the_canary(5, "Degraded")
        expect_alerts("Acknowledged")

        page.get_by_role("button", name="Resolve").click()
        expect(alerts).to_contain_text(["Resolved by"])
        run_the_canary(6, "Degraded")
        expect_alerts("Open", "Resolved")

        open_the_plan()
        page.get_by_role("button", name="Promote to Baseline").click()
        page.get_by_role("dialog").get_by_role("button", name="Promote to Baseline").click()
        expect(page.locator("#baseline")).to_have_text("Version 2")
        run_the_canary(7, "Up")
        expect(page.locator("#drift")).to_have_text("Healthy")
        expect_alerts("Resolved", "Resolved")
        expect_all_green()
