"""The reusable workflow's own script, run by bash as a runner would run it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.jobs.office import add_job

WORKFLOW = yaml.safe_load((Path(__file__).parents[2] / ".github/workflows/run-job.yml").read_text())
CALL = WORKFLOW[True]["workflow_call"]  # YAML 1.1 reads `on` so.
STEPS = WORKFLOW["jobs"]["run"]["steps"]
SOURCE, *_, RUN, KEEP = STEPS
JUNIT = Path(KEEP["with"]["path"].replace("${{ runner.temp }}", "."))


@pytest.fixture
def workflow(api, server, site):
    add_job(api, {"home": site.serve("/")})
    Path("pitbird").symlink_to(sys.prefix)

    def run(**given):
        values = {name: each.get("default", "") for name, each in (CALL["inputs"] | CALL["secrets"]).items()}
        values |= {"server-url": server.url, "job": "smoke", "token": api.token} | given
        texts = {name: str(value).lower() if isinstance(value, bool) else value for name, value in values.items()}
        env = {name: texts[re.fullmatch(r"\$\{\{ \w+\.(\S+) \}\}", text)[1]] for name, text in RUN["env"].items()}
        env |= {"RUNNER_TEMP": str(Path.cwd())}
        command = ["bash", "-eo", "pipefail", "-c", RUN["run"]]
        return subprocess.run(command, env=os.environ | env, capture_output=True, text=True)

    return run


def test_no_expression_is_spliced_into_a_script():
    assert not any("${{" in step.get("run", "") for step in STEPS)


@pytest.mark.parametrize(
    ("source", "outputs"),
    [("a/pitbird@v1.2", "repository=a/pitbird\nref=v1.2\n"), ("", ""), ("pitbird", ""), ("a/b@c\nrepository=d/e", "")],
)
def test_the_source_is_one_repository_and_one_ref(source, outputs):
    Path("outputs").touch()
    env = os.environ | {"INPUT_SOURCE": source, "GITHUB_OUTPUT": "outputs"}
    code = subprocess.run(["bash", "-eo", "pipefail", "-c", SOURCE["run"]], env=env).returncode
    assert (code, Path("outputs").read_text()) == (0 if outputs else 2, outputs)


def test_the_step_fails_with_the_job_and_leaves_the_junit_file(workflow, site):
    assert (workflow().returncode, 'failures="0"' in JUNIT.read_text()) == (0, True)
    site.serve("/", status=500)
    failed = workflow()
    assert (failed.returncode, 'failures="1"' in JUNIT.read_text()) == (1, True)
    first, *_, last = failed.stdout.splitlines()
    assert (last, failed.stderr) == (first.replace("stop-commands::", "") + "::", "")


def test_a_key_alone_starts_the_job_but_cannot_wait(workflow, api, server):
    key = {"trigger-key": api.ok("POST", "/api/jobs/smoke/keys")["key"]}
    refused = workflow(token="", **key)
    assert (refused.returncode, "needs a CLI token" in refused.stdout, api.items("/api/runs")) == (4, True, [])
    assert workflow(token="", wait=False, strict=True, **key).returncode == 0
    assert workflow(token=server.client(api.org, "viewer").token, **key).returncode == 0
    assert [run["trigger"] for run in api.items("/api/runs")] == ["key", "key"]


@pytest.mark.parametrize(
    "given",
    [
        {"job": "smoke\"; touch ran; '$(touch ran)`touch ran`\ntouch ran"},
        {"job": "--help"},
        {"job": "smoke --no-wait"},
        {"timeout": "1m $(touch ran) --help"},
    ],
)
def test_inputs_stay_text(workflow, api, given):
    assert (workflow(**given).returncode, Path("ran").exists(), api.items("/api/runs")) == (2, False, [])
