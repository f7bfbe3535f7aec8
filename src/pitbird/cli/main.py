"""The entry point. A command's module is imported only when it runs, so that start-up stays quick."""

import signal
import sys
from importlib import import_module

import click

from pitbird import __version__
from pitbird.cli.exits import Exit, by_signal, exit_for
from pitbird.cli.output import notice, print_json
from pitbird.errors import PitbirdError

# Each name is a module of this package with a click `command`, which returns its exit code.
COMMANDS = {
    "canary": "Look at a URL after a deploy, and say whether it broke.",
    "guard": "Judge a release, and roll it back if it is bad.",
    "check": "Run the manifest's checks once.",
    "baseline": "Run flows, and save the passing ones as their baselines.",
    "record": "Write a flow by clicking through it in a browser.",
    "analyze": "Explain which controller acted late in an incident.",
    "serve": "Run monitors, alerts and the API.",
    "admin": "Look after a server's data folder.",
    "init": "Write a starter manifest.",
    "validate": "Check a manifest without using the network.",
    "doctor": "Say what this machine lacks, and how to get it.",
    "demo": "Try pitbird on a small bundled app.",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            raise click.NoSuchCommand(cmd_name, possibilities=list(COMMANDS), ctx=ctx)
        command: click.Command = import_module(f"pitbird.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="pitbird %(version)s")
def pitbird() -> None:
    """Tells you whether a deploy broke anything, and rolls it back in time."""


def run(arguments: list[str]) -> int:
    try:
        return int(pitbird.main(arguments, prog_name="pitbird", standalone_mode=False) or Exit.OK)
    except click.Abort:
        return by_signal(signal.SIGINT)
    except click.ClickException as error:
        code, message, status = "usage", error.format_message(), Exit.USAGE
    except PitbirdError as error:
        code, message, status = error.code, error.message, exit_for(error)
    except OSError as error:
        code, message, status = "system", f"{error.filename or 'System error'}: {error.strerror or error}", Exit.UNKNOWN
    except Exception as error:
        # Python would exit 1, which tells a pipeline that the target is broken.
        import traceback

        notice("".join(traceback.format_tb(error.__traceback__)))
        code, message, status = "internal", f"pitbird failed with {type(error).__name__}. This is a bug.", Exit.UNKNOWN
    if "--json" in arguments:
        print_json({"error": {"code": code, "message": message}})
    else:
        notice(message)
    return status


def main() -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    sys.exit(run(sys.argv[1:]))
