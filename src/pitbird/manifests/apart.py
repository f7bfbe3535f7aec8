"""Does one task in a process of its own, which this module also is.

A large manifest then takes no interpreter time from the checks, and all its memory goes back to the system: in the
server, a few survivors would hold on to most of it.
"""

import asyncio
import pickle
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from subprocess import PIPE
from typing import Any

from pitbird.db.database import Database
from pitbird.db.revisions import UPGRADED
from pitbird.db.schema import is_up_to_date
from pitbird.db.vault import Vault
from pitbird.errors import PitbirdError, UnavailableError
from pitbird.garbage import collect_for_a_manifest
from pitbird.manifests.tasks import Task, answer_of
from pitbird.signals import end_with_parent


async def answer_apart(db: Database, signal: Callable[[str], None], task: Task, *arguments: Any) -> bytes:
    # -P keeps the working directory off the path.
    child = await asyncio.create_subprocess_exec(sys.executable, "-P", "-m", __name__, stdin=PIPE, stdout=PIPE)
    assert child.stdin and child.stdout
    try:
        child.stdin.write(pickle.dumps((db.path, db.url, db.vault.path, task, arguments)))
        output = await child.stdout.read()
        await child.wait()
    finally:
        child.stdin.close()
        with suppress(ProcessLookupError):
            child.kill()
    if child.returncode:
        # Not an UnavailableError, which would promise that nothing was written.
        raise RuntimeError(f"The process for a manifest ended with {child.returncode}.")
    answer, topics = pickle.loads(output)
    for topic in topics:
        signal(topic)
    if isinstance(answer, PitbirdError):
        raise answer
    return bytes(answer)


def _main() -> None:
    collect_for_a_manifest()
    try:
        path, url, key_file, task, arguments = pickle.load(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):  # The server was killed as it wrote.
        sys.exit(1)
    end_with_parent(sys.stdin.fileno())  # Or it could overwrite what the next server has acknowledged.
    topics: set[str] = set()
    answer: bytes | PitbirdError
    try:
        with closing(Database(path, Vault(key_file), topics.add, url=url, is_patient=True)) as db:
            if not is_up_to_date(db):
                raise UnavailableError(UPGRADED)
            answer = asyncio.run(answer_of(db, task, *arguments))
    except PitbirdError as error:
        answer = error
    pickle.dump((answer, topics), sys.stdout.buffer)


if __name__ == "__main__":
    _main()
