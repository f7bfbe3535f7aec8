"""CPU-seconds of the whole process tree for a three-page login: `pitbird check` beside Playwright Test."""

import ctypes
import json
import os
import resource
import shutil
import subprocess
from contextlib import closing, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from bench.process import PITBIRD, run
from pitbird.browser.find import find_browser
from tests.support.site import Site

ROUNDS, MANY = int(os.environ.get("ROUNDS", "5")), 21
RIVAL = Path(__file__).parents[2] / ".tools" / "playwright-test"
PR_SET_CHILD_SUBREAPER = 36

PAGE = "<!doctype html><title>Shop</title><header><nav><a href=/>Shop</a></nav></header><main>{}</main>"
LOGIN = """<h1>Welcome</h1><form method=post action=/session><label>Email <input type=email name=email required></label>
<label>Password <input type=password name=password required></label><button>Sign In</button></form>"""
CODE = "<form method=post action=/verify><label>Code <input name=code required></label><button>Verify</button></form>"
DASHBOARD = "<h1>Dashboard</h1><table>" + "<tr><td>Order<td><button>Open</button>" * 20 + "</table>"


def serve():
    site = Site()
    for path, content in (("/login", LOGIN), ("/code", CODE), ("/dashboard", DASHBOARD)):
        site.serve(path, PAGE.format(content))
    site.redirect("/session", "/code", 303)
    site.redirect("/verify", "/dashboard", 303)
    return site


def flow(url, number):
    """The code is a fixed one for both rivals, since pitbird would wait 30 s between real ones."""
    steps = [
        {"fill": {"label": "Email", "value": f"user{number}@shop.example"}},
        {"fill": {"label": "Password", "value": "${PASSWORD}"}},
        {"click": {"role": "button", "name": "Sign In"}},
        {"fill": {"label": "Code", "value": "123456"}},
        {"click": {"role": "button", "name": "Verify"}},
    ]
    return {
        "url": f"{url}/login",
        "kind": "login",
        "steps": steps,
        "outcomes": [{"role": "heading", "name": "Dashboard"}],
    }


def pitbird_command(folder, url, runs):
    folder.mkdir()
    monitors = {f"login{number}": {"flow": flow(url, number)} for number in range(runs)}
    (folder / "pitbird.yaml").write_text(json.dumps({"variables": {"PASSWORD": "open-sesame"}, "monitors": monitors}))
    run([PITBIRD, "baseline"], folder)
    return [PITBIRD, "check", "--strict"], folder, {}


def rival_command(url, runs):
    environment = {"APP": url, "RUNS": str(runs), "CHROMIUM": find_browser()}
    return ["node", "node_modules/@playwright/test/cli.js", "test"], RIVAL, environment


def install_rival():
    RIVAL.mkdir(parents=True, exist_ok=True)
    quietly = ["--no-package-lock", "--no-audit", "--no-fund", "--no-update-notifier", "--ignore-scripts", "--silent"]
    subprocess.run(["npm", "install", "--prefix", RIVAL, *quietly, "@playwright/test@1.66"], check=True)
    for name in ("login.spec.js", "playwright.config.js"):
        shutil.copy(Path(__file__).with_name(name), RIVAL)


def cpu_seconds(command, folder, environment):
    """Chromium's helpers can outlive their parent. As their adoptive one, this process is told what they used."""

    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    run(command, folder, environment)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return used() - before


def measure(site, folder):
    commands = {}
    for runs in (1, MANY):
        commands["pitbird", runs] = pitbird_command(folder / str(runs), site.url, runs)
        commands["rival", runs] = rival_command(site.url, runs)
    cpu_seconds(*commands["rival", 1])  # Fills its compile cache, and collects what the baselines left.
    costs = {key: [] for key in commands}
    for _ in range(ROUNDS):
        for (name, runs), command in commands.items():
            site.seen.clear()
            costs[name, runs].append(cpu_seconds(*command))
            assert [request.path for request in site.seen].count("/dashboard") == runs, f"{name} skipped work"
    return {key: median(some) for key, some in costs.items()}


def main():
    install_rival()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    with closing(serve()) as site, TemporaryDirectory() as folder:
        cost = measure(site, Path(folder))
    cold = {name: cost[name, 1] for name in ("pitbird", "rival")}
    warm = {name: (cost[name, MANY] - cold[name]) / (MANY - 1) for name in cold}
    print(f"\nA three-page login, median of {ROUNDS}. Warm is each further run of {MANY} in one process.\n")
    print("| pitbird | Playwright Test | pitbird, s | Playwright Test, s | Times less |\n|---|---|---|---|---|")
    for words, ours, theirs in (
        ("Warm | A process per run", warm["pitbird"], cold["rival"]),
        ("A process per run | A process per run", cold["pitbird"], cold["rival"]),
        ("Warm | Warm", warm["pitbird"], warm["rival"]),
    ):
        print(f"| {words} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} |")
