"""The GitHub Action's own scripts, run by bash as a runner would run them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

from tests.guard.world import ROLLBACK, lines

ACTION = yaml.safe_load((Path(__file__).parents[2] / "action.yml").read_text())
*_, GUARD, RESULT = ACTION["runs"]["steps"]


def run_action(**inputs):
    Path("pitbird").symlink_to(sys.prefix)
    values = {name: each.get("default", "") for name, each in ACTION["inputs"].items()} | inputs
    env = os.environ | {"RUNNER_TEMP": str(Path.cwd()), "GITHUB_OUTPUT": "outputs"}
    env |= {name: values[re.fullmatch(r"\$\{\{ inputs\.(\S+) \}\}", text)[1]] for name, text in GUARD["env"].items()}
    codes = [
        subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], env=env).returncode for step in (GUARD, RESULT)
    ]
    return codes, dict(line.split("=", 1) for line in lines("outputs"))


def test_no_expression_is_spliced_into_a_script_and_every_input_is_passed_on():
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])
    assert sorted(GUARD["env"].values()) == sorted(f"${{{{ inputs.{name} }}}}" for name in ACTION["inputs"])
    assert all(f'"${name}"' in GUARD["run"] for name in GUARD["env"])


def test_inputs_stay_text_and_the_outcome_becomes_outputs(shop):
    inputs = {"release": "$(touch run)", "headers": "A: 1\nB: `touch run`\n", "duration": "1s", "baseline": "0s"}
    codes, outputs = run_action(target=shop.url, rollback=ROLLBACK, deploy='echo "$PITBIRD_RELEASE" > got', **inputs)
    assert (codes, outputs["outcome"], Path(outputs["report"]).exists()) == ([3, 0], "inconclusive", True)
    assert (lines("got"), shop.site.seen[0].headers["B"], Path("run").exists()) == (
        ["$(touch run)"],
        "`touch run`",
        False,
    )


def test_wrong_usage_fails_the_step_and_says_why_on_the_runs_page(shop, capfd):
    codes, outputs = run_action(target=shop.url)
    assert (codes, "Say how to roll back" in outputs["reason"]) == ([2, 0], True)
    assert "::error title=pitbird guard::error: Say how to roll back" in capfd.readouterr().out
