"""`python -m bench [NAME...]` reproduces the published figures. Run it while nothing else runs."""

import subprocess
import sys
import time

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

failed = []
for name in sys.argv[1:] or BENCHMARKS:
    print(f"\n# {name}\n", flush=True)
    started = time.monotonic()
    if subprocess.run([sys.executable, "-m", f"bench.{name}"], check=False).returncode:
        failed.append(name)
    print(f"\n{name} took {time.monotonic() - started:.0f} s", flush=True)
if failed:
    sys.exit(f"Failed: {', '.join(failed)}")
