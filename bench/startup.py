"""How long short commands take, against an interpreter that does nothing."""

import sys
import tempfile
from pathlib import Path
from statistics import median

from bench.checks import serve
from bench.process import PITBIRD, run

ROUNDS = 30


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with serve(folder / "plain", "http") as plain, serve(folder, "https") as secure:
            (folder / "pitbird.yaml").write_text(f"monitors: {{home: {{http: '{plain.url}'}}}}")
            quick = ["--quick", "--no-browser"]
            commands = {
                "python -c pass": [sys.executable, "-c", "pass"],
                "pitbird --help": [PITBIRD, "--help"],
                "pitbird canary http://… --quick --no-browser": [PITBIRD, "canary", plain.url, *quick],
                "pitbird canary https://… --quick --no-browser": [PITBIRD, "canary", secure.url, *quick],
                "pitbird check (one monitor)": [PITBIRD, "check"],
            }
            env = {"PITBIRD_HOME": str(folder / "home"), "SSL_CERT_FILE": str(_system_cas_and(folder / "ca.pem"))}
            rounds = [{key: run(line, folder, env).wall_s for key, line in commands.items()} for _ in range(ROUNDS)]
    print(f"\nStart-up, median of {ROUNDS}\n\n| Command | Time | Against `python -c pass` |\n|---|---|---|")
    times = {key: median(one[key] for one in rounds) for key in commands}
    for key, seconds in times.items():
        print(f"| `{key}` | {seconds * 1000:.0f} ms | {seconds / times['python -c pass']:.1f}× |")


def _system_cas_and(ca_file: Path) -> Path:
    """Reading a real bundle of CAs is part of the cost."""
    import certifi

    ca_file.write_text(Path(certifi.where()).read_text() + ca_file.read_text())
    return ca_file


if __name__ == "__main__":
    main()
