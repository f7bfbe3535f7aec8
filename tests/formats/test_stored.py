"""Files as each format version wrote them. They are never edited: every later release must open them."""

import json
import shutil
from pathlib import Path

from pitbird.demo.serving import MANIFEST, served

V1 = Path(__file__).parent / "v1"


def test_a_guards_record_is_replayed_and_analyzed(pitbird):
    assert pitbird("guard", "replay", V1 / "record.ndjson", "--json").json["decision"] == "rollback"
    classes = pitbird("analyze", V1 / "record.ndjson", "--json").json["classifications"]
    assert {row["class"] for row in classes} == {"PRESENT_AND_CORRECT"}


def test_a_baseline_still_describes_the_same_app(pitbird):
    """A change to what is hashed would show every user's flows as drifted."""
    with served(port=0):
        shutil.copy(V1 / "pitbird.baselines.json", MANIFEST.parent)
        pitbird("demo", "drift", "on")
        (row,) = pitbird("check", "login", "-f", MANIFEST, "--json").json["results"]
    assert [finding for finding in row["drift"]["findings"] if finding["type"] != "timing"] == []


def test_a_canarys_summary_serves_as_a_baseline(pitbird, site):
    summary = json.loads((V1 / "summary.json").read_text())
    earlier = Path("reports/canary-2027-01-02T1019")
    earlier.mkdir(parents=True)
    (earlier / "summary.json").write_text(json.dumps(summary | {"url": site.serve("/", "<h1>Shop</h1>")[:-1]}))
    now = pitbird("canary", site.url, "--quick", "--browser", "--report-dir", "reports", "--json").json
    assert now["baseline"]["avgResponseTime"] == summary["avgResponseTime"]
