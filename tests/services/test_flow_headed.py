import subprocess

from tests.flows.rig import manifest_of, shop  # noqa: F401
from tests.services.programs import program_path
from tests.support.checking import write_manifest


def test_headed_runs_the_flow_in_a_window(pitbird, shop):  # noqa: F811
    write_manifest(manifest_of({"login": shop.flow()}))
    command = [program_path("Xvfb"), "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as display:
        try:
            finished = pitbird("check", "--headed", env={"DISPLAY": f":{display.stdout.readline().strip()}"})
        finally:
            display.terminate()
    assert finished.code == 0, finished.out
    assert "Headless" not in shop.site.seen[0].headers["User-Agent"]
