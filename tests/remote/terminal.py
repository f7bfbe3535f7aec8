"""The real command on a pseudo-terminal."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios

from tests.support.command import PITBIRD


def on_a_terminal(*arguments, columns=80, answers=()):
    """The exit code and all that was shown. Each answer is a prompt, and what is typed at it."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
    process = subprocess.Popen(
        [*PITBIRD, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, env=dict(os.environ), start_new_session=True
    )
    os.close(theirs)
    shown, waiting = b"", list(answers)
    try:
        while select.select([ours], [], [], 60)[0] and (chunk := _read(ours)):
            shown += chunk
            if waiting and waiting[0][0].encode() in shown:
                os.write(ours, f"{waiting.pop(0)[1]}\n".encode())
        return process.wait(30), shown.decode().replace("\r\n", "\n")
    finally:
        process.kill()
        os.close(ours)


def _read(terminal):
    try:
        return os.read(terminal, 65536)
    except OSError:  # Linux's way to say that the other side has closed.
        return b""
