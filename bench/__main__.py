"""`python -m bench [NAME...]` reproduces the published figures. Run it while nothing else runs."""

import subprocess
import sys

BENCHMARKS = (
    "startup",
    "checks",
    "scheduled",
    "history",
    "postgres",
    "metrics",
    "deploy",
    "kuma_import",
    "status_page",
    "pages",
    "incidents",
    "flows",
    "script_checks",
    "growth",
    "drift_corpus",
    "judge",
    "triage",
    "faults",
    "fleet",
    "soak",
    "kills",
    "seed_sites",
)

for name in sys.argv[1:] or BENCHMARKS:
    subprocess.run([sys.executable, "-m", f"bench.{name}"], check=True)
