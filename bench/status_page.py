"""A public status page under load, while its server checks monitors. `python -m bench.status_page [RATE [SECONDS]]`.

The server has one core. k6, and the nginx that the monitors check, share the other.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

from bench.checks import serve
from bench.process import cpu_seconds, megabytes, on_core, run
from bench.scheduled import EVERY_S, pitbird
from tests.services.programs import program_path

RATE, SECONDS, MONITORS, COMPONENTS, MONITORS_OF_EACH = 1000, 20, 1000, 10, 5

VISITORS = """
import http from "k6/http";
export const options = {
  discardResponseBodies: true,
  summaryTrendStats: ["med", "p(99)"],
  scenarios: { visitors: {
    executor: "constant-arrival-rate", rate: Number(__ENV.RATE), duration: `${__ENV.SECONDS}s`, preAllocatedVUs: 100,
  } },
};
export default () => { http.get(__ENV.URL, { headers: { "Accept-Encoding": "gzip" } }); };
export const handleSummary = ({ metrics }) => ({ "summary.json": JSON.stringify(metrics) });
"""


def visit(folder: Path, url: str, rate: int, seconds: int) -> dict:
    (folder / "visitors.js").write_text(VISITORS)
    k6 = [program_path("k6"), "run", "--no-usage-report", "--address=", "--quiet", "visitors.js"]
    with on_core(-1):
        run([*k6, f"--env=URL={url}", f"--env=RATE={rate}", f"--env=SECONDS={seconds}"], folder)
    return {name: metric["values"] for name, metric in json.loads((folder / "summary.json").read_text()).items()}


def main() -> None:
    rate, seconds = (*map(int, sys.argv[1:]), *(RATE, SECONDS)[len(sys.argv) - 1 :])
    with tempfile.TemporaryDirectory() as name:
        folder, nginx = Path(name), serve(Path(name), "http")
        with on_core(-1), nginx, on_core(0), pitbird(folder, [f"{nginx.url}/{n}" for n in range(MONITORS)]) as running:
            components = {
                f"Part {part}": [f"m{part * MONITORS_OF_EACH + n}" for n in range(MONITORS_OF_EACH)]
                for part in range(COMPONENTS)
            }
            url = running.api.ok("POST", "/api/status-pages", {"public": True, "components": components})["url"]
            time.sleep(EVERY_S + 2)
            cpu_before, started = cpu_seconds(running.pids), time.monotonic()
            seen = visit(folder, url, rate, seconds)
            share = (cpu_seconds(running.pids) - cpu_before) / (time.monotonic() - started)
            assert seen["http_req_failed"]["rate"] == 0, "some requests failed"
            assert "All systems operational" in running.api.get(url).text, "the checks did not pass"
            waited = seen["http_req_duration"]
            print("| Requests a second | Median | p99 | Share of a core | Memory | Checks |\n|---|---|---|---|---|---|")
            print(
                f"| {seen['http_reqs']['count'] / seconds:,.0f} | {waited['med']:.1f} ms | {waited['p(99)']:.0f} ms "
                f"| {share:.0%} | {megabytes(running.pids):.0f} MB | {running.note()} |"
            )


if __name__ == "__main__":
    main()
