import os
import select
import threading

import pytest

from pitbird.rollback import process
from pitbird.rollback.process import Site, run_shell


@pytest.fixture
def fifo():
    """Its reader sees the end only once every process that opened it for writing has gone."""
    os.mkfifo("fifo")
    reader = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)

    def read():
        assert select.select([reader], [], [], 30)[0]
        return os.read(reader, 100)

    yield read
    os.close(reader)


def test_output_goes_masked_to_standard_error_and_never_to_standard_output(capfd):
    site = Site(env={"TOKEN": "s3cret"}, mask=lambda text: text.replace("s3cret", "***"))
    finished = run_shell('printf s3c; sleep 0.2; echo ret; printf "two $TOKEN" > /dev/stderr; exit 3', site, 30)
    assert (finished.status, finished.problem, finished.output) == (3, "exited with status 3", "***\ntwo ***")
    assert capfd.readouterr() == ("", "***\ntwo ***")


def test_a_command_that_asks_a_question_gets_no_input():
    assert run_shell("read -r answer", Site(), 30).status == 1


def test_cancelling_kills_the_whole_group_even_children_that_ignore_the_request(fifo):
    cancel, said = threading.Event(), []

    def cancel_once_started():
        said.append(fifo())
        cancel.set()

    threading.Thread(target=cancel_once_started).start()
    finished = run_shell("(trap '' TERM; echo started; sleep 100) > fifo & wait", Site(), 60, cancel)
    assert (finished.status, finished.problem, said) == (None, "was cancelled", [b"started\n"])
    assert fifo() == b""


def test_a_command_is_stopped_at_its_timeout():
    assert run_shell("sleep 100", Site(), 0.1).problem == "timed out after 100ms"


def test_a_server_left_running_is_not_waited_for_and_can_go_on_writing(fifo):
    os.mkfifo("go")
    assert run_shell("(read -r line < go; echo log line; echo alive > fifo) &", Site(), 30).problem is None
    with open("go", "w") as go:  # noqa: PTH123
        go.write("\n")
    assert fifo() == b"alive\n"


def test_endless_output_is_stopped_and_only_its_end_is_kept(monkeypatch):
    monkeypatch.setattr(process, "_MOST_WRITTEN", 100_000)
    finished = run_shell("yes word", Site(), 30)
    assert finished.problem == "wrote more than 100 KB"
    assert len(finished.output) == 4000
