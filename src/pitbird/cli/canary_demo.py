"""Real canaries on the demo app's good release, and then on its bad one."""

import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from pitbird.canary.run import Settings
from pitbird.canary.summary import Run
from pitbird.canary.target import read_target
from pitbird.canary.verdict import Verdict
from pitbird.canary.watch import Interruption, Schedule
from pitbird.cli.canary import watch_and_tell
from pitbird.cli.canary_output import Printer
from pitbird.cli.exits import Exit, by_signal
from pitbird.cli.output import notice, print_json, say
from pitbird.demo.app import running_app
from pitbird.demo.history import commit_release
from pitbird.demo.switches import Switches

Canaries = Sequence[tuple[Settings, Run]]

_ACTS = {
    "good": (Verdict.HEALTHY, "1. Ledgerleaf, the demo app, has just been deployed. Did that break anything?"),
    "bad": (
        Verdict.BROKEN,
        "2. The next release, on staging, cannot read its database. The canary should say so, and how to undo it.",
    ),
}
_ENDING = """\
The good release was HEALTHY and the bad one BROKEN, as they should be. Open the reports above in a browser.
Next: `pitbird canary URL` on your own site, or `pitbird demo` for the server and its web app."""


def tour(as_json: bool) -> int:
    interruption = Interruption()
    with interruption.caught(), TemporaryDirectory() as scratch, running_app(Switches(Path(scratch))) as app:
        canaries = watch_both_releases(app.url, None, as_json, interruption)
    if interruption.signal:
        return by_signal(interruption.signal)
    if as_json:
        print_json({"runs": [run.summary() for _, run in canaries]})
    if exit_of(canaries) is Exit.OK:
        (notice if as_json else say)(_ENDING, "cyan")
    return exit_of(canaries)


def watch_both_releases(url: str, reports: Path | None, as_json: bool, interruption: Interruption) -> Canaries:
    """The bad release goes to a second copy of the app, so the one at `url` stays well."""
    # Inside a git hook these name the user's own repository, which must not get the demo's commits.
    for variable in [name for name in os.environ if name.startswith("GIT_")]:
        del os.environ[variable]
    canaries = []
    with TemporaryDirectory(dir=reports) as scratch, running_app(Switches(project := Path(scratch))) as staging:
        staging.switches.turn("break", True)
        for (name, (expected, introduction)), target in zip(_ACTS.items(), (url, staging.url), strict=True):
            if interruption.signal:
                break
            release = commit_release(project, name)
            settings = Settings(read_target(target), Schedule(), release=release, reports=reports, project=project)
            printer = Printer(settings, as_json)
            printer.line(introduction, "cyan")
            printer.line(f"$ pitbird canary {target} --quick" + (f" --release {release[:7]}\n" if release else "\n"))
            run = watch_and_tell(settings, printer, interruption)
            canaries.append((settings, run))
            if run.judgement.verdict is not expected and not run.signal:
                printer.line(f"That should have been {expected}. `pitbird doctor` may say why it was not.\n", "red")
    return canaries


def exit_of(canaries: Canaries) -> Exit:
    expected = [verdict for verdict, _ in _ACTS.values()]
    return Exit.OK if [run.judgement.verdict for _, run in canaries] == expected else Exit.BAD
