"""HTTP and HTTPS checks per CPU-second, beside k6.

Every check opens a new connection, verifies the certificate, and asserts the status and a substring.
"""

import json
import os
import re
import socket
import ssl
import sys
import tempfile
from pathlib import Path
from statistics import median

import trustme

from bench.process import PITBIRD, Cost, on_core, run
from tests.services.programs import Nginx, program_path

ROUNDS = 5
COUNTS = {"http": 100_000, "https": 20_000}
MONITORS_WHEN_REPEATED = 1000
BODY = json.dumps({"status": "ok", "padding": "x" * 2000})

K6_SCRIPT = """
import http from 'k6/http';
import { check } from 'k6';
export const options = {
  vus: 32, iterations: Number(__ENV.COUNT), noConnectionReuse: true, thresholds: { checks: ['rate==1'] },
};
export default function () {
  const response = http.get(`${__ENV.URL}/${__ITER % 1000}`);
  check(response, { status: (r) => r.status === 200, body: (r) => r.body.includes('"ok"') });
}
"""
MONITOR = """  m{number}:
    http: {url}/{number}
    expect: {{status: 200, body: {{contains: '"ok"'}}}}
"""


def serve(folder: Path, scheme: str) -> Nginx:
    locations = f"""
        location / {{ default_type application/json; return 200 '{BODY}'; }}
        location /status {{ stub_status; }}
        location /group {{ return 200 '$ssl_curve'; }}"""
    if scheme == "https":
        authority = trustme.CA()
        authority.cert_pem.write_to_path(folder / "ca.pem")
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
        locations += f"""
            ssl_certificate {folder}/server.pem; ssl_certificate_key {folder}/server.pem;
            ssl_protocols TLSv1.3; ssl_session_tickets off;"""
    nginx = Nginx(folder / "nginx", locations, listen="ssl" if scheme == "https" else "")
    nginx.url = nginx.url.replace("http", scheme)
    return nginx


def connections(nginx: Nginx, folder: Path) -> int:
    connection = socket.create_connection(("127.0.0.1", nginx.port))
    if nginx.url.startswith("https"):
        context = ssl.create_default_context(cafile=folder / "ca.pem")
        connection = context.wrap_socket(connection, server_hostname="127.0.0.1")
    with connection:
        connection.sendall(b"GET /status HTTP/1.0\r\n\r\n")
        return int(re.search(rb"requests\s+(\d+)", connection.makefile("rb").read())[1])


def rivals(folder: Path, url: str, count: int) -> dict[str, list[str]]:
    (folder / "k6.js").write_text(K6_SCRIPT)
    for name, monitors in (("few.yaml", MONITORS_WHEN_REPEATED), ("many.yaml", count)):
        (folder / name).write_text("monitors:\n" + "".join(MONITOR.format(number=n, url=url) for n in range(monitors)))
    k6 = [program_path("k6"), "run", "--quiet", "--no-usage-report", "--address", ""]
    repeat = count // MONITORS_WHEN_REPEATED
    return {
        "k6": [*k6, "-e", f"URL={url}", "-e", f"COUNT={count}", "k6.js"],
        f"pitbird, {MONITORS_WHEN_REPEATED:,} monitors, --repeat {repeat}": [
            *(PITBIRD, "check", "--json", "-f", "few.yaml", "--repeat", str(repeat))
        ],
        f"pitbird, {count:,} monitors, once each": [PITBIRD, "check", "--json", "-f", "many.yaml"],
        "a bare libcurl loop": [sys.executable, str(Path(__file__).with_name("bare_curl.py")), url, str(count)],
    }


def groups(folder: Path, url: str, env: dict[str, str]) -> str:
    """The key exchange that each rival ends up with, as nginx names it."""
    (folder / "group.js").write_text(
        f"import http from 'k6/http'; export default () => console.log('<' + http.get('{url}/group').body + '>');"
    )
    (folder / "group.yaml").write_text(f"monitors: {{a: {{http: '{url}/group', expect: {{body: X25519}}}}}}")
    k6 = run([program_path("k6"), "run", "-q", "--no-usage-report", "--address", "", "group.js"], folder, env)
    run([PITBIRD, "check", "-f", "group.yaml"], folder, env)
    return f"k6 {re.search('<(.*?)>', k6.errors)[1]}, pitbird X25519"


def compare(scheme: str, count: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with on_core(-1):
            nginx = serve(folder, scheme).start()
        try:
            env = {"SSL_CERT_FILE": str(folder / "ca.pem")} if scheme == "https" else {}
            commands = rivals(folder, nginx.url, count)
            costs: dict[str, list[Cost]] = {rival: [] for rival in commands}
            for _ in range(ROUNDS):
                for rival, command in commands.items():
                    before = connections(nginx, folder)
                    with on_core(0):
                        costs[rival].append(run(command, folder, env))
                    assert connections(nginx, folder) - before - 1 == count, f"{rival} did not open {count} connections"
            note = f" (key exchange: {groups(folder, nginx.url, env)})" if scheme == "https" else ""
        finally:
            nginx.stop()
    print(f"\n{count:,} {scheme.upper()} checks, median of {ROUNDS}{note}\n")
    print("| Command | Checks per CPU-second | Against k6 |\n|---|---|---|")
    rates = {rival: count / median(cost.cpu_s for cost in some) for rival, some in costs.items()}
    for rival, rate in rates.items():
        print(f"| {rival} | {rate:,.0f} | {rate / rates['k6']:.2f}× |")


def main() -> None:
    # A system's OpenSSL settings may prefer P-384, which makes handshakes several times dearer.
    os.environ["OPENSSL_CONF"] = os.devnull
    for scheme, count in COUNTS.items():
        compare(scheme, count)


if __name__ == "__main__":
    main()
