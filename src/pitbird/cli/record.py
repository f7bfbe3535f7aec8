"""`pitbird record`"""

import asyncio
import re
import signal
from pathlib import Path

import click

from pitbird.cli.exits import Exit, by_signal
from pitbird.cli.options import file_flag, file_option, json_option
from pitbird.cli.output import notice, print_json, say
from pitbird.egress.urls import parse_url
from pitbird.errors import CannotTellError, InputError
from pitbird.fields import ID_PATTERN, LONGEST_ID
from pitbird.recorder.draft import Draft, draft_of
from pitbird.recorder.insertion import new_manifest
from pitbird.recorder.recording import Recording
from pitbird.recorder.saving import ids_in, require_writable, save, words_in
from pitbird.units import counted

_READY = (
    "Recording. Click through the flow, stay on the page that shows it worked, then close the window or press Ctrl-C."
)


@click.command()
@click.argument("url")
@file_option
@click.option("--id", "flow_id", help="The flow's id.  [default: login or flow, numbered if it is taken]")
@click.option("--test", "as_test", is_flag=True, help="Write a test, which has no schedule, and not a monitor.")
@click.option("--insecure", is_flag=True, help="Accept any certificate, now and when the flow runs.")
@json_option
def command(url: str, file: Path, flow_id: str | None, as_test: bool, insecure: bool, as_json: bool) -> int:
    """Open URL in a browser, and add the flow that you click through to the manifest.

    Passwords and one-time codes are written as references. Close the window, or press Ctrl-C, to finish.
    """
    address = _address(url)
    if flow_id is not None and (len(flow_id) > LONGEST_ID or not re.fullmatch(ID_PATTERN, flow_id)):
        raise InputError("--id takes up to 128 letters, digits, '_', '-' and '.'.")
    require_writable(file, flow_id)
    from pitbird.recorder.window import record

    def keep(recording: Recording) -> None:
        draft = draft_of(recording, flow_id, ids=ids_in(file), names=words_in(file), insecure=insecure, as_test=as_test)
        if not draft:
            raise CannotTellError("Nothing was recorded, so nothing was written.", code="nothing_recorded")
        _save(draft, file, "tests" if as_test else "monitors", as_json)

    ended_by = asyncio.run(record(address, insecure=insecure, on_ready=lambda: notice(_READY), keep=keep))
    # Ctrl-C is one of the two ordinary ways to finish.
    return Exit.OK if ended_by in (0, signal.SIGINT) else by_signal(ended_by)


def _address(given: str) -> str:
    address = given.strip() if "://" in given else f"https://{given.strip()}"
    try:
        url = parse_url(address)
    except ValueError as error:
        raise InputError(f"URL: {error}.") from None
    return address if url.credentials else url.text + url.fragment


def _save(draft: Draft, file: Path, under: str, as_json: bool) -> None:
    try:
        saved = save(file, draft.id, draft.monitor, under)
    except OSError as error:
        manifest = new_manifest({draft.id: draft.monitor}, under)
        message = f"Cannot write {file}, or beside it: {error.strerror}. This is the recording:\n\n{manifest}"
        raise CannotTellError(message, code="not_written") from None
    warnings = [f"{file} was left alone: {saved.refusal}."] * bool(saved.refusal) + draft.warnings
    commands = [f"pitbird {name} {draft.id}{file_flag(saved.path)}" for name in ("check", "baseline")]
    if as_json:
        facts = {"file": str(saved.path), "id": draft.id, "monitor": draft.monitor, "variables": draft.variables}
        print_json(facts | {"has_outcome": draft.has_outcome, "warnings": warnings, "next": commands})
        return
    steps = len(draft.monitor["flow"]["steps"])
    say(f"Wrote {draft.id}, with {counted(steps, 'step')}, to {saved.path}.")
    for warning in warnings:
        say(warning, "yellow")
    if origins := draft.monitor["flow"].get("origins"):
        say(f"It may also type secrets on {', '.join(origins)}.")
    _say_next_steps(draft.variables, *commands)


def _say_next_steps(variables: dict[str, str], check: str, baseline: str) -> None:
    if variables:
        say("\nSet these in the environment, or in a .env file that you do not commit:")
        for name, meaning in variables.items():
            say(f"  {name:{max(map(len, variables))}}  {meaning}")
    say(f"\nRun it:\n  {check}\nOnce it passes, save it as the baseline that shows drift:\n  {baseline}")
