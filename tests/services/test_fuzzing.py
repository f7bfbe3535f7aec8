import subprocess
import sys
from pathlib import Path

QUICKLY = ["--seed", "1", "--phases", "fuzzing", "--max-examples", "3", "--no-shrink"]


def test_schemathesis_finds_no_server_error_and_no_answer_that_breaks_the_schema():
    command, root = [sys.executable, "-m", "tests.services.fuzzing", *QUICKLY], Path(__file__).parents[2]
    process = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout[-8000:] + process.stderr[-8000:]
    assert "Never succeeded, though they could: []" in process.stdout
