"""Sends a manifest to a server, and has its removals confirmed."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import click

from pitbird.cli.deploy_output import Outcome, show_changes
from pitbird.cli.output import is_interactive, notice
from pitbird.cli.remote.asking import confirm
from pitbird.client.connection import Connection, connect, path
from pitbird.client.refusals import RefusedError
from pitbird.errors import InputError, PitbirdError
from pitbird.garbage import collect_for_a_manifest
from pitbird.schema.bundling import Bundled, bundle
from pitbird.schema.tags import tag_id

WHAT_TO_CHECK = "`pitbird diff`"

dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would be done, and do nothing.")
muted_option = click.option(
    "--muted", is_flag=True, help="Check and open alerts, but tell no channel, until a deploy without it."
)
force_option = click.option("--force", is_flag=True, help="Remove without asking.")

_SILENT_FOR_S = 600
_MOST_NAMED = 10
_HINTS = {
    "owned": "; give this one another id, or list it under `external` to use it",
    "unset_reference": " Declare it under `variables`: a deploy uploads no other value.",
}


def load(file: Path, muted: bool = False) -> Bundled:
    """Raises InputError with the manifest's mistakes, and with those that the server finds in its other entries."""
    collect_for_a_manifest()
    bundled = bundle(file, despite_mistakes=True)
    if bundled.sources.problem_count:
        with suppress(PitbirdError), connect() as server:
            send(server, "diff", bundled)
        bundled.sources.raise_problems()
    return bundled._replace(body=bundled.body | {"muted": True}) if muted else bundled


def connect_patiently() -> Connection:
    """A server says nothing while it works on a large manifest."""
    with connect() as usual:
        return Connection(usual.server, timeout=_SILENT_FOR_S)


def send(server: Connection, verb: str, bundled: Bundled, **query: Any) -> Outcome:
    """Raises InputError, with a file and line for each problem that the server finds."""
    target = f"{path('manifests', verb)}?{urlencode({key: value for key, value in query.items() if value})}"
    files = {f"files.{name}": file for name, file in bundled.files.items()}
    try:
        if files:
            return dict(server.upload("POST", target, files, {"manifest": json.dumps(bundled.body)}, WHAT_TO_CHECK))
        return dict(server.post(target, bundled.body, check=WHAT_TO_CHECK))
    except RefusedError as refusal:
        if refusal.code == "too_large":
            raise InputError(f"{refusal.message} A server takes manifests of up to 64 MB.", code=refusal.code) from None
        _raise_in_place(refusal, bundled)
        raise


def _raise_in_place(refusal: RefusedError, bundled: Bundled) -> None:
    sources = bundled.sources
    known = {(section, tag_id(key) if section == "tags" else key[:200]) for section, key in sources.faulty_entries()}
    for problem in refusal.problems:
        section = problem["kind"] if problem["kind"] in sources.data else f"{problem['kind']}s"
        # A faulty entry stands there as it was stored, with what it used then.
        if (section, problem["id"]) in known or (known and problem["code"] == "in_use"):
            continue
        # A manifest's shared steps are a list, and the API's are a map that holds one.
        inside = problem["path"][1:] if section == "shared_steps" else problem["path"]
        message = problem["message"] + _HINTS.get(problem["code"], "")
        if problem["code"] == "in_use":
            message = f"is left out, and so would be removed, but {message}"
        sources.add_problem((section, problem["id"], *inside), message)
    sources.raise_problems(refusal.code)


def with_confirmation(attempt: Callable[[str | None], Outcome], dry_run: bool) -> Outcome:
    """`attempt` is given what stands for the confirmed removals. The server applies no others."""
    outcome = attempt(None)
    if outcome["applied"] or dry_run:
        return outcome
    removed = [f"{one['kind']} {one['id']}" for one in outcome["changes"] if one["action"] == "remove"]
    if is_interactive():
        show_changes(outcome, notice)
    more = f" and {len(removed) - _MOST_NAMED:,} more" if removed[_MOST_NAMED:] else ""
    confirm(f"Remove {', '.join(removed[:_MOST_NAMED])}{more}?", force=False)
    return attempt(outcome["removals"])
