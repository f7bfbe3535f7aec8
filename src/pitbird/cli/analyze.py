"""`pitbird analyze`: explains an incident from a guard's record or a description."""

import shlex
from pathlib import Path

import click

from pitbird.analysis.loading import load_description
from pitbird.analysis.records import describe
from pitbird.analysis.rendering import as_markdown, as_text
from pitbird.analysis.report import analyze
from pitbird.analysis.report import as_json as to_json
from pitbird.cli.exits import Exit
from pitbird.cli.options import FILE, json_option
from pitbird.cli.output import notice, print_json, say
from pitbird.errors import InputError
from pitbird.guard.record_file import is_record, read_record
from pitbird.workspace import write_atomically

_FORMATS = {"text": as_text, "markdown": as_markdown}


@click.command("analyze")
@click.argument("file", type=FILE)
@click.option(
    "--format",
    "form",
    type=click.Choice(list(_FORMATS)),
    default="text",
    show_default=True,
    help="Markdown has a Mermaid diagram.",
)
@click.option(
    "--draft",
    type=FILE,
    metavar="OUTPUT",
    help="Take FILE as prose, and have the server's model describe it in OUTPUT, for you to check.",
)
@click.option("--model", help="With --draft: one of the models that the server allows, if not its default.")
@click.option("--force", is_flag=True, help="With --draft: replace the description if there is one.")
@json_option
def command(file: Path, form: str, draft: Path | None, model: str | None, force: bool, as_json: bool) -> Exit:
    """Explain which controller acted late in an incident.

    FILE is a guard's record, or a YAML or JSON description of any system's controllers, actions, feedback and events.
    """
    if draft:
        return _write_draft(file, draft, model, force, as_json)
    if model or force:
        raise InputError("--model and --force go with --draft.")
    is_meant_as_record = file.suffix.lower() in (".ndjson", ".jsonl") or is_record(file)
    analysis = analyze(describe(read_record(file)) if is_meant_as_record else load_description(file))
    if as_json:
        print_json(to_json(analysis))
    else:
        say(_FORMATS[form](analysis))
    return Exit.OK


def _write_draft(account: Path, draft: Path, model: str | None, force: bool, as_json: bool) -> Exit:
    from pitbird.cli.remote.drafts import drafted

    _check_place(account, draft, force)
    answer = drafted("analysis-drafts", account, model)
    _check_place(account, draft, force)  # The model may have taken minutes.
    write_atomically(draft, answer["yaml"])
    if as_json:
        print_json({"file": str(draft), "model": answer["model"], "doubts": answer["doubts"]})
        return Exit.OK
    for doubt in answer["doubts"]:
        notice(f"Check {doubt}.", "yellow")
    say(f"Wrote {draft}. Check it against the account, then run: pitbird analyze {shlex.quote(str(draft))}")
    return Exit.OK


def _check_place(account: Path, draft: Path, force: bool) -> None:
    if draft.resolve() == account.resolve():
        raise InputError("The draft would replace the account. Give --draft another name.")
    if draft.suffix.lower() == ".json" or not draft.parent.is_dir():
        raise InputError(f"--draft takes a YAML file in a folder that exists, such as incident.yaml, got {draft}.")
    if draft.exists() and not force:
        raise InputError(f"{draft} exists. Replace it with --force.", code="needs_force")
