"""The entry point. A command's module is imported only when it runs, so that start-up stays quick."""

import os
import re
import signal
import sys
from importlib import import_module
from typing import Any

import click

from pitbird import __version__
from pitbird.cli.exits import Exit, by_signal, exit_for
from pitbird.cli.output import notice, print_json
from pitbird.errors import InputError, PitbirdError

# Each name is a module of this package with a click `command`, which returns its exit code.
SECTIONS = {
    "Check a deploy, without a server": {
        "canary": "Look at a URL after a deploy, and say whether it broke.",
        "guard": "Judge a release, and roll it back if it is bad.",
        "check": "Run the manifest's checks once.",
        "baseline": "Run flows, and save the passing ones as their baselines.",
        "record": "Write a flow by clicking through it in a browser.",
        "analyze": "Explain which controller acted late in an incident.",
        "drill": "Seed a defect, and measure what review and checks catch.",
    },
    "Keep a manifest": {
        "diff": "Show what a deploy would change on the server.",
        "deploy": "Make the server hold what the manifest describes.",
        "pull": "Write a manifest from what the server holds.",
        "destroy": "Archive what the manifest manages on the server.",
        "init": "Write a starter manifest.",
        "import": "Write a manifest from Uptime Kuma, Gatus or blackbox_exporter.",
        "validate": "Check a manifest without using the network.",
    },
    "Run or reach a server": {
        "serve": "Run monitors, alerts and the API.",
        "admin": "Look after a server's data folder.",
        "agent": "Run one location's monitors for a server.",
        "login": "Check a token, and store it.",
        "logout": "Forget the stored login.",
        "whoami": "Say which server, project and role the token is for.",
        "health": "Say whether the server is up.",
    },
    "Work on a server": {
        "monitors": "Manage monitors, and report on their history.",
        "tests": "Manage and run tests.",
        "jobs": "Manage, run and trigger jobs.",
        "runs": "List, follow, cancel and export runs.",
        "alerts": "List, acknowledge and resolve alerts.",
        "incident": "See and resolve incidents: alerts that belong together.",
        "sre": "Find the cause of an incident: triage, investigate, ask and brief.",
        "service": "See services, their health and their dependencies.",
        "connectors": "Manage and test the Prometheus servers that investigations ask.",
        "notifications": "Manage and test the channels that alerts go to.",
        "maintenance": "Plan times in which monitors raise no alert.",
        "requirements": "Manage requirements, and see which tests cover them.",
        "variables": "Manage variables, secrets and files.",
        "tags": "Manage tags.",
        "locations": "Manage the places where agents run monitors, and their tokens.",
    },
    "This installation": {
        "demo": "Try pitbird on a small bundled app.",
        "doctor": "Say what this machine lacks, and how to get it.",
        "completion": "Print the script for completion in bash, zsh or fish.",
        "upgrade": "Install pitbird again, from where it came.",
    },
}
COMMANDS = {name: summary for section in SECTIONS.values() for name, summary in section.items()}

_ABOUT_THE_FORM = (click.UsageError, click.NoSuchCommand, click.NoSuchOption, click.MissingParameter)
_PATHS = ("PITBIRD_DATA", "PITBIRD_HOME", "PITBIRD_KEY_FILE")
_TOKEN = re.compile(r"pit_(?:live|trigger|agent)_[\w-]{16,}")


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            raise click.NoSuchCommand(cmd_name, possibilities=list(COMMANDS), ctx=ctx)
        command: click.Command = import_module(f"pitbird.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, section in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in section.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[Any]:
        """A group's own would import every command for its summary."""
        from click.shell_completion import CompletionItem

        names = [CompletionItem(name, help=text) for name, text in COMMANDS.items() if name.startswith(incomplete)]
        return [*names, *click.Command.shell_complete(self, ctx, incomplete)]


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="pitbird %(version)s")
def pitbird() -> None:
    """Tells you whether a deploy broke anything, and rolls it back in time."""


def _tidy_variables() -> None:
    """With the end of a line or the quotes of a file of variables in its name, a data folder would be a new one."""
    for name in [name for name in os.environ if name.startswith("PITBIRD_")]:
        os.environ[name] = value = os.environ[name].strip()
        if name in _PATHS and value.startswith(("'", '"')):
            raise InputError(f"{name} is {value}. Leave the quotes out: Docker's --env-file takes them for the value.")


def run(arguments: list[str]) -> int:
    try:
        _tidy_variables()
        return int(pitbird.main(arguments, prog_name="pitbird", standalone_mode=False) or Exit.OK)
    except click.Abort:
        return by_signal(signal.SIGINT)
    except click.ClickException as error:
        code, message, status = "usage", error.format_message(), Exit.USAGE
        if type(error) in _ABOUT_THE_FORM and (context := getattr(error, "ctx", None)):
            message += f"\nSee `{context.command_path} --help`."
    except PitbirdError as error:
        code, message, status = error.code, error.message, exit_for(error)
    except OSError as error:
        code, message, status = "system", f"{error.filename or 'System error'}: {error.strerror or error}", Exit.UNKNOWN
    except Exception as error:
        # Python would exit 1, which tells a pipeline that the target is broken.
        import traceback

        cause = error
        while isinstance(cause, ExceptionGroup):
            cause = cause.exceptions[0]
        notice("".join(traceback.format_tb(cause.__traceback__)))
        code, message, status = "internal", f"pitbird failed with {type(cause).__name__}. This is a bug.", Exit.UNKNOWN
    message = _TOKEN.sub("***", message)  # A usage error repeats what was typed in the wrong place.
    if "--json" in arguments:
        print_json({"error": {"code": code, "message": message}})
    else:
        notice(message)
    return status


def main() -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    sys.exit(run(sys.argv[1:]))
