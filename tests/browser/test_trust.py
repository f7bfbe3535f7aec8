import os
import signal
import subprocess
import time
from pathlib import Path

from tests.flows.rig import SEES_DASHBOARD, manifest_of
from tests.support.checking import write_manifest
from tests.support.command import PITBIRD


def soon(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_the_copy_of_the_users_keys_does_not_outlive_a_terminated_run(site, ca, tmp_path_factory):
    Path(".pki/nssdb").mkdir(parents=True)
    Path(".pki/nssdb/keys").touch()
    flow = {"url": site.route("/", lambda request: request.hang()), "outcomes": [SEES_DASHBOARD]}
    write_manifest(manifest_of({"it": flow}))
    temporary = tmp_path_factory.mktemp("t")
    environment = os.environ | {"HOME": str(Path.cwd()), "SSL_CERT_FILE": "ca.pem", "TMPDIR": str(temporary)}
    with subprocess.Popen([*PITBIRD, "check"], env=environment, process_group=0) as process:
        was_copied = soon(lambda: site.seen) and list(temporary.glob("pitbird-*/.pki/nssdb/keys"))
        os.killpg(process.pid, signal.SIGTERM)
    assert was_copied
    assert soon(lambda: not list(temporary.glob("pitbird-*")))
