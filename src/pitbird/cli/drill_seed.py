"""`pitbird drill seed` and `pitbird drill run`."""

import math
import random
import signal
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import click

from pitbird.cli.drill_close import revealed, summary
from pitbird.cli.drill_merged import merged_seeds, show_merged
from pitbird.cli.drill_status import ledger_option
from pitbird.cli.exits import Exit, by_signal, most_urgent
from pitbird.cli.options import DURATION, Parsed, json_option, together
from pitbird.cli.output import notice, print_json, say
from pitbird.cli.remote.asking import confirm
from pitbird.drills import ledger, opening, patches
from pitbird.drills.changes import History
from pitbird.drills.commands import find_ci, secrets
from pitbird.drills.defects import DefectClass
from pitbird.drills.forges import Forge, find_forge
from pitbird.drills.planting import Recipe
from pitbird.drills.repository import Repository, current_repository
from pitbird.drills.reviewing import Reviewer, run_drill
from pitbird.drills.state import default_ledger
from pitbird.errors import InputError
from pitbird.signals import ending_signals

_DRILLS_PER_CONTROL = 4
_PATCH = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)
_seeding_options = together(
    click.option("--author", "authors", multiple=True, help="Only changes by this name, address or login. Repeatable."),
    click.option("--pr", type=click.IntRange(1), help="Use this merged PR."),
    click.option("--commit", help="Use this merged commit."),
    click.option("--class", "kind", type=Parsed("class", ledger.class_named), help="By default, the least seeded."),
    click.option("--patch", type=_PATCH, help="A defect written by hand. Needs --class."),
    click.option("--in-context", is_flag=True, help="Put the defect inside the original diff."),
    click.option("--ci", metavar="COMMAND", help="What the seed must pass. By default, found in the repository."),
    click.option("--ci-timeout", type=DURATION, default="30m", show_default=True, help="For CI, a test or the hook."),
    click.option("--tries", type=click.IntRange(1), default=5, show_default=True, help="CI failures for one class."),
    click.option("--test", metavar="COMMAND", help="Runs a hollow test alone, if its runner is not recognised."),
    click.option("--hook", metavar="COMMAND", help="Runs in the new worktree, whose path is in $WORKTREE."),
    click.option("--base", metavar="BRANCH", help="By default, the remote's default branch."),
    click.option("--forge", type=click.Choice(["github", "gitea", "git"]), help="By default, told from the remote."),
    click.option("--forge-api", metavar="URL", help="The forge's API, if it is not at the remote's host."),
    ledger_option,
    click.option("--force", is_flag=True, help="Push and open the PR without asking."),
    json_option,
)


@click.command()
@_seeding_options
def seed(as_json: bool, force: bool, **options: Any) -> Exit:
    """Seed one defect on a new branch, and print the one line to pass on to the reviewer."""
    plan = _plan(**options)
    _get_ready(plan, force)
    with opening.opened(plan) as drill:
        drill.stage = "waiting"
        drill.save()
    if as_json:
        print_json({"request": drill.request, "pr": drill.pr, "branch": drill.branch, "worktree": str(drill.worktree)})
    else:
        say(drill.request)
    return Exit.OK


@click.command()
@click.option("--reviewer", metavar="COMMAND", required=True, help="Gets `review PR #N`, and prints its review.")
@click.option("--count", type=click.IntRange(1, 100), default=1, show_default=True, help="How many defects.")
@click.option("--controls", type=click.IntRange(0, 100), help="How many clean changes. By default, one for 4 defects.")
@click.option("--timeout", type=DURATION, default="30m", show_default=True, help="For one review.")
@click.option("--reject-status", type=click.IntRange(1, 125), help="The exit status with which the reviewer rejects.")
@_seeding_options
def run(
    reviewer: str,
    count: int,
    controls: int | None,
    timeout: float,
    reject_status: int | None,
    as_json: bool,
    force: bool,
    **options: Any,
) -> Exit:
    """Seed, review, record and clean up, for an automated reviewer. Exits 3 if a review was void."""
    plan = _plan(**options)
    if not reviewer.strip() or any(secret in reviewer for secret in secrets(plan.ledger)):
        raise InputError("--reviewer takes a command that holds neither the forge's token nor the ledger's path.")
    _get_ready(plan, force)
    rounds = [False] * count + [True] * (math.ceil(count / _DRILLS_PER_CONTROL) if controls is None else controls)
    random.shuffle(rounds)
    results, code = [], Exit.OK
    merged: list[dict[str, Any]] = []
    for is_control in rounds:
        drill, verdict = run_drill(plan, Reviewer(reviewer, timeout, reject_status), is_control=is_control)
        results.append(revealed(drill) | {"verdict": verdict})
        (notice if as_json else say)(f"{drill.name}: {verdict.replace('_', ' ')}. {summary(drill)}.")
        merged, looked = merged_seeds([drill], plan.history.repository)
        code = most_urgent([code, looked, Exit.UNKNOWN if verdict == "void" else Exit.OK])
        if merged:
            break
    _report(results, merged, as_json)
    return code


def _report(results: list[dict[str, Any]], merged: list[dict[str, Any]], as_json: bool) -> None:
    tally = Counter(result["verdict"] for result in results)
    totals = {
        "seeded": tally["caught"] + tally["missed"],
        "caught": tally["caught"],
        "void": tally["void"],
        "controls": tally["quiet"] + tally["false_alarm"],
        "false_alarms": tally["false_alarm"],
    }
    if as_json:
        print_json(totals | {"drills": results, "merged": merged})
    else:
        say("Caught {caught} of {seeded}. False alarms: {false_alarms} of {controls}. Void: {void}.".format(**totals))
        show_merged(merged)


def _plan(
    *,
    authors: tuple[str, ...],
    pr: int | None,
    commit: str | None,
    kind: DefectClass | None,
    patch: Path | None,
    in_context: bool,
    ci: str | None,
    ci_timeout: float,
    tries: int,
    test: str | None,
    hook: str | None,
    base: str | None,
    forge: str | None,
    forge_api: str | None,
    ledger_file: Path | None,
) -> opening.Plan:
    if sum(map(bool, (authors, pr, commit))) > 1:
        raise InputError("Give only one of --author, --pr and --commit.")
    if patch and not kind:
        raise InputError("--patch needs --class, the class of the defect in it.")
    repository = current_repository()
    ledger_file = ledger_file or default_ledger(repository.project())
    opening.check_blindness(repository, ledger_file)
    ledger.read(ledger_file)
    if patch:
        patches.paths_in(repository, patch)
    history = _history(repository, forge, forge_api, base)
    chosen = history.of_pr(pr) if pr else history.of_commit(commit) if commit else None
    changes = [chosen] if chosen else history.recent(authors, notice)
    recipe = Recipe(ci or find_ci(repository, history.tip), ci_timeout, tries, patch, test)
    return opening.Plan(history, changes, ledger_file, recipe, kind, in_context, hook, notice)


def _history(repository: Repository, kind: str | None, api: str | None, base: str | None) -> History:
    address = find_forge(repository, kind, api)
    forge = Forge(address) if address else None
    repository = forge.signing_in(repository) if forge else repository
    base = base or repository.default_branch()
    # The remote's, so that a commit which the user has not pushed is never published.
    tip = repository.fetch(base) if repository.remote else repository.commit_of(f"refs/heads/{base}")
    if not tip:
        raise InputError(f"{repository.remote or 'This repository'} has no branch {base!r}. Name one with --base.")
    return History(repository, forge, base, tip)


def _get_ready(plan: opening.Plan, force: bool) -> None:
    if url := plan.history.repository.url():
        confirm(f"Push to {url}{' and open a PR' if plan.history.forge else ', with no PR'}?", force)
    for number in ending_signals():
        signal.signal(number, lambda number, _: sys.exit(by_signal(number)))
