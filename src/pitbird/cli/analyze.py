"""`pitbird analyze`: explains an incident from a guard's record or a description."""

from pathlib import Path

import click

from pitbird.analysis.loading import load_description
from pitbird.analysis.records import describe
from pitbird.analysis.rendering import as_markdown, as_text
from pitbird.analysis.report import analyze
from pitbird.analysis.report import as_json as to_json
from pitbird.cli.exits import Exit
from pitbird.cli.options import FILE, json_option
from pitbird.cli.output import print_json, say
from pitbird.guard.record import is_record, read_record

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
@json_option
def command(file: Path, form: str, as_json: bool) -> Exit:
    """Explain which controller acted late in an incident.

    FILE is a guard's record, or a YAML or JSON description of any system's controllers, actions, feedback and events.
    """
    analysis = analyze(describe(read_record(file)) if is_record(file) else load_description(file))
    if as_json:
        print_json(to_json(analysis))
    else:
        say(_FORMATS[form](analysis))
    return Exit.OK
