"""`pitbird completion`"""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from pitbird.cli.exits import Exit
from pitbird.cli.options import json_option
from pitbird.cli.output import print_json, say

_SHELLS = {shell.name: shell for shell in (BashComplete, ZshComplete, FishComplete)}


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@json_option
@click.pass_context
def command(ctx: click.Context, shell: str, as_json: bool) -> int:
    """Print the script that completes commands, options and ids.

    \b
    ~/.bashrc:                   eval "$(pitbird completion bash)"
    ~/.zshrc, after compinit:    eval "$(pitbird completion zsh)"
    ~/.config/fish/config.fish:  pitbird completion fish | source
    """
    script = _SHELLS[shell](ctx.find_root().command, {}, "pitbird", "_PITBIRD_COMPLETE").source()
    print_json({"shell": shell, "script": script}) if as_json else say(script)
    return Exit.OK
