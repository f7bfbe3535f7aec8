"""Takes the README's pictures from a real `pitbird demo`."""

import json
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from pitbird.browser.find import find_browser

IMAGES = Path(__file__).parent.parent / "docs" / "images"
FILLS_THE_BARS_S = 180

command = [sys.executable, "-m", "pitbird", "demo", "--stay", "--json"]
with subprocess.Popen(command, stdout=subprocess.PIPE) as demo, sync_playwright() as playwright:
    try:
        links = json.loads(demo.stdout.readline())
        page = playwright.chromium.launch(executable_path=find_browser()).new_page(
            viewport={"width": 1280, "height": 800}
        )
        page.goto(links["link"])
        time.sleep(FILLS_THE_BARS_S)
        page.get_by_role("switch", name="Drift").click()
        page.goto(f"{links['url']}/canaries/login")
        page.get_by_role("button", name="Run Canary Now").click()
        expect(page.locator("#drift")).to_contain_text("72", timeout=60_000)
        for name, url in (("canary-plan", page.url), ("overview", links["url"]), ("status-page", links["status_page"])):
            page.goto(url)
            page.screenshot(path=IMAGES / f"{name}.png")
    finally:
        demo.terminate()
