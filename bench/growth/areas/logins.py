"""Flows on pages that nobody tuned for, long flows, many baselines, and large scripts."""

import json
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from bench.growth.cases import Case, command, request
from bench.process import PITBIRD, run
from pitbird.drift.baselines import FILE_NAME
from tests.support.server import Server
from tests.support.site import Site

FORM = "<form action=/done><label>Name <input name=name></label><button>Go</button></form>"
STEPS = [{"fill": {"label": "Name", "value": "Ada"}}, {"click": {"role": "button", "name": "Go"}}]
SHADOW = """<script>customElements.define('x-row', class extends HTMLElement { constructor() {
super(); this.attachShadow({mode: 'open'}).innerHTML = '<p>Order</p><button>Open</button>' } })</script>"""


def cases(folder: Path, scale: int) -> Iterator[Case]:
    env = {"PITBIRD_HOME": str(folder / "home")}
    with closing(Site()) as site:
        site.serve("/done", "<h1>Done</h1>")

        def flow(page: str, steps: list[dict] = STEPS) -> dict:
            return {"flow": {"url": site.serve("/", page + FORM), "steps": steps, "outcomes": [{"text": "Done"}]}}

        def write(monitors: dict) -> None:
            (folder / "pitbird.yaml").write_text(json.dumps({"name": "logins", "monitors": monitors}))

        rows, depth, frames, steps = (count * scale for count in (500, 40, 4, 19))
        table = f"<table>{'<tr><td>Order<td><button>Edit' * rows}</table>"
        large = table + "<div>Tea <b>pot</b>" * depth + "</div>" * depth + "<x-row></x-row>" * rows + SHADOW
        pages = {
            "A flow on a large page": (f"{rows:,} rows and shadow roots, {depth} levels", large),
            "A flow among frames": (f"{frames} frames", "<iframe src=/done></iframe>" * frames),
        }
        for feature, (size, page) in pages.items():
            write({"it": flow(page)})
            yield Case(feature, "`check`", size, command(folder, "check", env=env), rounds=1)
        fields = "".join(f"<label>Field {n} <input name=f{n} form=long></label>" for n in range(steps))
        fills = [{"fill": {"label": f"Field {n}", "value": "Tea"}} for n in range(steps)]
        write({"it": flow(f"<form id=long>{fields}</form>", fills + STEPS)})
        yield Case("A long flow", "`check`", f"{steps} fields", command(folder, "check", env=env), rounds=1)

        tests = "".join(f"def test_{n}():\n" + "    print('tea' * 100)\n" * 15 for n in range(20 * scale))
        write({"it": {"script": {"source": tests}}})
        yield Case("A script that prints", "`check`", f"{20 * scale} tests", command(folder, "check", env=env), 1)

        monitors = {f"app{n}": flow("") | {"paused": True} for n in range(30 * scale)}
        write(monitors)
        run([PITBIRD, "baseline", "app0"], folder, env)
        stored = json.loads((folder / FILE_NAME).read_text())
        (folder / FILE_NAME).write_text(
            json.dumps(stored | {"flows": dict.fromkeys(monitors, stored["flows"]["app0"])})
        )
        size = f"{len(monitors)} flows"
        with closing(Server(folder / "server").start()) as server:
            api = server.client()
            run([PITBIRD, "deploy"], folder, env | api.env)
            site.serve("/", FORM + "<button>Help</button>")
            started = api.ok("POST", "/api/canary-plans/app0/trigger")
            api.ok("GET", f"/api/runs/{started['id']}", wait=60)
            accepting = request(server, lambda: api.post("/api/canary-plans/app0/baseline", json={"others_too": True}))
            yield Case("Accept a change for all", "API", size, accepting, rounds=1)
            yield Case("A page of plans", "API", size, request(server, lambda: api.get("/api/canary-plans?limit=30")))
