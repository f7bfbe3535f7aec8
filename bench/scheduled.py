"""Monitors on a schedule: the CPU and memory of `pitbird serve`, beside Prometheus with blackbox_exporter.

Each rival runs alone on one core, with its defaults, and nginx on the other. Every check opens a new connection,
verifies the certificate, and asserts the status and a substring. `python -m bench.scheduled [ROUNDS [SCHEME COUNT]]`.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import httpx
from prometheus_client.parser import text_string_to_metric_families

from bench.checks import connections, serve
from bench.process import PITBIRD, cpu_seconds, megabytes, on_core, run
from tests.services.programs import Nginx, Program, Prometheus, program_path
from tests.support.server import Api, Server

CASES = (("https", 1000), ("https", 5000), ("http", 5000))
ROUNDS, EVERY_S, WARM_UP_S, WINDOW_S = 3, 10, 20, 20


@dataclass
class Running:
    pids: list[int]
    count_up: Callable[[], int]
    note: Callable[[], str] = str
    api: Api | None = None


@dataclass
class Measured:
    core_share: float
    megabytes: float
    share_run: float
    note: str


class Blackbox(Program):
    def command(self) -> list[str]:
        http = {"fail_if_body_not_matches_regexp": ['"ok"'], "preferred_ip_protocol": "ip4"}
        (self.folder / "blackbox.yml").write_text(json.dumps({"modules": {"ok": {"prober": "http", "http": http}}}))
        return [program_path("prometheus-blackbox-exporter"), f"--web.listen-address=127.0.0.1:{self.port}"]


@contextmanager
def prometheus_with_blackbox(folder: Path, urls: list[str]) -> Iterator[Running]:
    blackbox, prometheus = Blackbox(folder / "blackbox"), Prometheus(folder / "prometheus")
    job = {
        "job_name": "probes",
        "scrape_interval": f"{EVERY_S}s",
        "metrics_path": "/probe",
        "params": {"module": ["ok"]},
        "static_configs": [{"targets": urls}],
        "relabel_configs": [
            {"source_labels": ["__address__"], "target_label": "__param_target"},
            {"source_labels": ["__param_target"], "target_label": "instance"},
            {"target_label": "__address__", "replacement": f"127.0.0.1:{blackbox.port}"},
        ],
    }
    (prometheus.folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))

    def count_up() -> int:
        answer = httpx.get(f"{prometheus.url}/api/v1/query?query=sum(probe_success)", trust_env=False, timeout=60)
        return int(answer.json()["data"]["result"][0]["value"][1])

    with blackbox, prometheus:
        yield Running([blackbox.process.pid, prometheus.process.pid], count_up)


@contextmanager
def pitbird(folder: Path, urls: list[str]) -> Iterator[Running]:
    server = Server(folder / "pitbird").start()
    try:
        api = server.client()
        expect = {"status": 200, "body": {"contains": '"ok"'}}
        monitors = {f"m{number}": {"http": url, "expect": expect} for number, url in enumerate(urls)}
        manifest = {"name": "bench", "defaults": {"every": f"{EVERY_S}s"}, "monitors": monitors}
        (folder / "pitbird.json").write_text(json.dumps(manifest))
        run([PITBIRD, "deploy", "-f", "pitbird.json"], folder, api.env)

        def samples(name: str) -> list:
            families = text_string_to_metric_families(api.get("/metrics").text)
            return [sample for family in families for sample in family.samples if sample.name == name]

        def lateness() -> str:
            buckets = [(one.labels["le"], one.value) for one in samples("pitbird_check_lateness_seconds_bucket")]
            bound = next(bound for bound, count in buckets if count >= 0.99 * buckets[-1][1])
            skipped = sum(one.value for one in samples("pitbird_checks_skipped_total"))
            return f"p99 lateness under {bound} s, {skipped:.0f} skipped"

        yield Running(
            [server.process.pid], lambda: sum(one.value for one in samples("pitbird_monitor_up")), lateness, api
        )
    finally:
        server.close()


def measure(running: Running, nginx: Nginx, folder: Path, count: int) -> Measured:
    time.sleep(WARM_UP_S)
    before = connections(nginx, folder), cpu_seconds(running.pids), time.monotonic()
    time.sleep(WINDOW_S)
    after = connections(nginx, folder), cpu_seconds(running.pids), time.monotonic()
    checks, cpu_s, wall_s = (end - start for start, end in zip(before, after, strict=True))
    measured = Measured(cpu_s / wall_s, megabytes(running.pids), checks / (count * wall_s / EVERY_S), running.note())
    assert running.count_up() >= 0.99 * count, "the checks did not pass"
    return measured


def compare(scheme: str, count: int, rounds: int) -> None:
    rivals = {"Prometheus + blackbox_exporter": prometheus_with_blackbox, "pitbird": pitbird}
    results: dict[str, list[Measured]] = {rival: [] for rival in rivals}
    with tempfile.TemporaryDirectory() as name:
        folder, nginx = Path(name), serve(Path(name), scheme)
        if scheme == "https":
            os.environ["SSL_CERT_FILE"] = str(folder / "ca.pem")
        with on_core(-1), nginx:
            urls = [f"{nginx.url}/{number}" for number in range(count)]
            for number in range(rounds):
                for rival, start in rivals.items():
                    with on_core(0), start(folder / str(number), urls) as running:
                        results[rival].append(measure(running, nginx, folder, count))
        os.environ.pop("SSL_CERT_FILE", None)
    print(f"\n{count:,} {scheme.upper()} monitors every {EVERY_S} s, median of {rounds}\n")
    print("| | Share of a core | Memory | Checks run | |\n|---|---|---|---|---|")
    medians = []
    for rival, some in results.items():
        cpu, memory = median(one.core_share for one in some), median(one.megabytes for one in some)
        medians.append((cpu, memory))
        print(
            f"| {rival} | {cpu:.1%} | {memory:.0f} MB | {median(one.share_run for one in some):.0%} | {some[-1].note} |"
        )
    print(
        "| pitbird takes less by | {:.2f}× | {:.2f}× | | |".format(*(a / b for a, b in zip(*medians, strict=True))),
        flush=True,
    )


def main() -> None:
    # A system's OpenSSL settings may prefer P-384, which makes handshakes several times dearer.
    os.environ["OPENSSL_CONF"] = os.devnull
    for scheme, count in [(sys.argv[2], int(sys.argv[3]))] if sys.argv[2:] else CASES:
        compare(scheme, count, int(sys.argv[1]) if sys.argv[1:] else ROUNDS)


if __name__ == "__main__":
    main()
