"""`pitbird demo`"""

import signal

import click

from pitbird.cli.exits import Exit, by_signal
from pitbird.cli.options import json_option
from pitbird.cli.output import print_json, say
from pitbird.demo.app import EMAIL, PASSWORD, TOTP_SECRET
from pitbird.demo.serving import MANIFEST, served, turn
from pitbird.demo.switches import Switch

_STATE = click.argument("state", type=click.Choice(["on", "off"]))
_THINGS_TO_TRY = """\
The demo app is at {url}, until Ctrl-C.
Sign in as {email} with {password}. The TOTP secret is {totp_secret}.

In another terminal, in this folder, catch a bad release:
  pitbird canary {url} --quick
  pitbird demo break on
  pitbird canary {url} --quick
  pitbird demo break off

Then see the login change before it locks anyone out:
  pitbird baseline -f {manifest}
  pitbird demo drift on
  pitbird check -f {manifest}"""


@click.group(invoke_without_command=True)
@click.option("--stay", is_flag=True, help="Without a terminal, keep running even if nobody opens the link.")
@json_option
@click.pass_context
def command(context: click.Context, stay: bool, as_json: bool) -> int:
    """Try pitbird on a small bundled app.

    With no command, start the app and a server that watches it, and print a link that signs in.
    """
    if context.invoked_subcommand:
        return Exit.OK
    from pitbird.cli.demo_server import show

    return show(stay, as_json)


@command.command()
@json_option
def tour(as_json: bool) -> int:
    """Run a canary on a good release and on a bad one, and end."""
    from pitbird.cli import canary_demo

    return canary_demo.tour(as_json)


@command.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8471, show_default=True, help="0 takes any free one.")
@json_option
def serve(port: int, as_json: bool) -> int:
    """Run the app alone, on loopback, and write a manifest for it."""
    stops = {signal.SIGINT, signal.SIGTERM}
    signal.pthread_sigmask(signal.SIG_BLOCK, stops)
    with served(port) as app:
        facts = {"url": app.url, "manifest": str(MANIFEST)}
        facts |= {"email": EMAIL, "password": PASSWORD, "totp_secret": TOTP_SECRET}
        if as_json:
            print_json(facts)
        else:
            say(_THINGS_TO_TRY.format_map(facts))
        return by_signal(signal.sigwait(stops))


@command.command()
@_STATE
@json_option
def drift(state: str, as_json: bool) -> int:
    """Rename the running app's "Sign In" to "Log In", and insert an MFA page."""
    return _turn("drift", state, as_json, 'Drift is on: the button reads "Log In", and an MFA page follows it.')


@command.command("break")
@_STATE
@json_option
def break_(state: str, as_json: bool) -> int:
    """Give the running app a bad release, whose pages answer 500."""
    return _turn("break", state, as_json, "The bad release is live: every page answers 500.")


def _turn(switch: Switch, state: str, as_json: bool, when_on: str) -> int:
    turn(switch, state == "on")
    if as_json:
        print_json({switch: state == "on"})
    else:
        say(when_on if state == "on" else f"The {switch} switch is off.")
    return Exit.OK
