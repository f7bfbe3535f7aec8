"""`pitbird demo` with no command: a real canary on the demo app's good release, and then on its bad one."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from pitbird.canary.run import Settings
from pitbird.canary.target import read_target
from pitbird.canary.verdict import Verdict
from pitbird.canary.watch import Interruption, Schedule
from pitbird.cli.canary import watch_and_tell
from pitbird.cli.canary_output import Printer
from pitbird.cli.exits import Exit, by_signal
from pitbird.cli.output import print_json
from pitbird.demo.app import running_app
from pitbird.demo.history import commit_release
from pitbird.demo.switches import Switches

_ACTS = {
    "good": (Verdict.HEALTHY, "1. Ledgerleaf, the demo app, has just been deployed. Did that break anything?"),
    "bad": (
        Verdict.BROKEN,
        "2. The next release cannot read its database. The canary should say so, and how to undo it.",
    ),
}
_ENDING = """\
The good release was HEALTHY and the bad one BROKEN, as they should be. Open the reports above in a browser.
Next: `pitbird canary URL` on your own site, or `pitbird demo serve` to keep this app running and try more."""


def tour(as_json: bool) -> int:
    # Inside a git hook these name the user's own repository, which must not get the demo's commits.
    for variable in [name for name in os.environ if name.startswith("GIT_")]:
        del os.environ[variable]
    summaries, interruption, status = [], Interruption(), Exit.OK
    with TemporaryDirectory() as scratch, running_app(Switches(Path(scratch))) as app, interruption.caught():
        for name, (expected, introduction) in _ACTS.items():
            app.switches.turn("break", name == "bad")
            release = commit_release(Path(scratch), name)
            settings = Settings(read_target(app.url), Schedule(), release=release, project=Path(scratch))
            printer = Printer(settings, as_json)
            printer.line(introduction, "cyan")
            printer.line(f"$ pitbird canary {app.url} --quick" + (f" --release {release[:7]}\n" if release else "\n"))
            run = watch_and_tell(settings, printer, interruption)
            if run.signal:
                return by_signal(run.signal)
            summaries.append(run.summary())
            if run.judgement.verdict is not expected:
                printer.line(f"That should have been {expected}. `pitbird doctor` may say why it was not.\n", "red")
                status = Exit.BAD
    if status is Exit.OK:
        printer.line(_ENDING, "cyan")
    if as_json:
        print_json({"runs": summaries})
    return status
