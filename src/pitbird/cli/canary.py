"""`pitbird canary`"""

from contextlib import suppress
from pathlib import Path

import click

from pitbird.canary.journal import log_retrospective, log_run, retrospective
from pitbird.canary.reporting import reporting
from pitbird.canary.run import Canary, Settings, noticing_failure
from pitbird.canary.summary import Run
from pitbird.canary.target import read_target
from pitbird.canary.verdict import Verdict
from pitbird.canary.watch import Interruption, Schedule
from pitbird.cli.canary_output import Printer
from pitbird.cli.exits import Exit, by_signal
from pitbird.cli.options import DURATION, FOLDER, json_option, strict_option
from pitbird.cli.output import is_interactive, notice, print_json
from pitbird.errors import InputError
from pitbird.rollback.git import check_release, describe
from pitbird.units import format_duration, parse_duration

_EXAMPLE = "Usage: pitbird canary URL [OPTIONS]\nExample: pitbird canary https://example.com --duration 5m"
_DEFAULT_DURATION_S = 600.0


@click.command()
# Several are taken so that the error is ours: click's would repeat them, and one may be half of an unquoted secret.
@click.argument("urls", nargs=-1, metavar="URL")
@click.option("--duration", metavar="DURATION", help="How long to watch, from 1m to 30m.  [default: 10m]")
@click.option("--interval", type=DURATION, default="60s", show_default=True, help="From one check's start to the next.")
@click.option("--max-errors", type=click.IntRange(0), default=3, show_default=True, help="Console errors to tolerate.")
@click.option("--quick", is_flag=True, help="Make one check.")
@click.option("--browser/--no-browser", default=None, help="Demand a browser, or use HTTP only.")
@click.option(
    "--expect-status", type=click.IntRange(200, 599), default=200, show_default=True, help="The final status."
)
@click.option("--expect-url", metavar="URL", help="Redirects must end at or under this URL, on any host.")
@click.option("--header", "headers", multiple=True, metavar="'NAME: VALUE'", help="Sent to the URL's origin only.")
@click.option("--ignore-console", multiple=True, metavar="PATTERN", help="Leave out messages with this text or regex.")
@click.option("--release", metavar="SHA", help="The deployed commit, for the rollback command.")
@click.option("--report-dir", type=FOLDER, help="Where runs keep their reports.  [default: .pitbird/reports]")
@strict_option
@json_option
def command(
    urls: tuple[str, ...],
    duration: str | None,
    interval: float,
    max_errors: int,
    quick: bool,
    browser: bool | None,
    expect_status: int,
    expect_url: str | None,
    headers: tuple[str, ...],
    ignore_console: tuple[str, ...],
    release: str | None,
    report_dir: Path | None,
    strict: bool,
    as_json: bool,
) -> int:
    """Look at a URL after a deploy, say whether it broke, and print the command that would undo it.

    Exits 0 for HEALTHY or DEGRADED, 1 for BROKEN and 3 for INCONCLUSIVE.
    """
    target = read_target(_only_url(urls), expect_status, expect_url, headers, ignore_console)
    sha = None if release is None else check_release(Path(), release)
    settings = Settings(target, _schedule(duration, interval, quick), max_errors, browser, sha, report_dir)
    printer, interruption = Printer(settings, as_json), Interruption()
    with interruption.caught(), reporting(settings, printer.notice) as report:
        run = watch_and_tell(settings, printer, interruption)
        if "://" not in urls[0] and run.judgement.alerts and not run.times:
            printer.notice("The URL has no scheme, so HTTPS was tried. For plain HTTP, start it with http://.\n")
        report(run)
        _keep_journal(run, printer)
        if as_json:
            print_json(run.summary())
    return by_signal(run.signal) if run.signal else _exit_for(run.judgement.verdict, strict)


def watch_and_tell(settings: Settings, printer: Printer, interruption: Interruption) -> Run:
    with printer.progress():
        run = Canary(settings, printer).run(interruption)
    printer.conclude(run)
    return run


def _only_url(urls: tuple[str, ...]) -> str:
    if not "".join(urls).strip():
        raise InputError(f"URL is required.\n{_EXAMPLE}")
    if len(urls) > 1:
        raise InputError(f"Expected one URL, got {len(urls)} arguments. Put values with spaces in quotes.\n{_EXAMPLE}")
    return urls[0]


def _schedule(duration: str | None, interval_s: float, quick: bool) -> Schedule:
    duration_s = _DEFAULT_DURATION_S if duration is None else _read_duration(duration)
    if interval_s < 1:
        raise InputError(f"--interval must be at least 1s. Got: {format_duration(interval_s)}")
    if quick:
        return Schedule()
    if duration is None and not is_interactive():
        notice("[AUTO-DECISION] There is no terminal, or CI is set, so one check is made. Pass --duration to watch.")
        return Schedule()
    return Schedule(duration_s, interval_s)


def _read_duration(text: str) -> float:
    with suppress(ValueError):
        if 60 <= (seconds := parse_duration(text)) <= 1800:
            return seconds
    raise InputError(f"--duration must be between 1m and 30m. Got: {text}")


def _keep_journal(run: Run, printer: Printer) -> None:
    checkout = describe(Path())
    with noticing_failure("runs.log", printer):
        log_run(run, checkout)
    if not (answers := retrospective(run)):
        printer.line("RETRO: skipped (trivial run)")
        return
    with noticing_failure("the retrospective", printer):
        printer.line(f"RETRO: {log_retrospective(run, checkout, answers)}")
    printer.aligned(answers)


def _exit_for(verdict: Verdict, strict: bool) -> Exit:
    if verdict is Verdict.INCONCLUSIVE:
        return Exit.UNKNOWN
    return Exit.BAD if verdict is Verdict.BROKEN or (strict and verdict is Verdict.DEGRADED) else Exit.OK
