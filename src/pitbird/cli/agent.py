"""`pitbird agent`."""

import logging
import os
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any

import click
import uvloop

from pitbird.cli.exits import Exit
from pitbird.cli.options import FILE, FOLDER, Parsed
from pitbird.cli.reference_targets import reference_target_option
from pitbird.client.server import TOKEN_VARIABLE, server_at
from pitbird.errors import NotSignedInError
from pitbird.units import unprintables_as_spaces
from pitbird.workspace import user_folder


class _OneLine(logging.Formatter):
    """The server's words and the targets' stay text, and forge no line."""

    def format(self, record: logging.LogRecord) -> str:
        line = super().format(record)
        return line if record.exc_info else unprintables_as_spaces(line)


def _parse_range(text: str) -> IPv4Network | IPv6Network:
    try:
        return ip_network(text.strip(), strict=False)
    except ValueError:
        raise ValueError(f"expected a range such as 10.0.0.0/8, got {text!r}") from None


@click.command(context_settings={"auto_envvar_prefix": "PITBIRD"})
@click.option("--url", required=True, help="The server: https://, or http:// on this machine.")
@click.option("--token", help="The location's token. Other users can see a command line, so prefer the next.")
@click.option("--token-file", type=FILE, help="A file that holds the token.")
@click.option(
    "--ca-file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The certificate of the server's private CA.",
)
@click.option("--secrets", type=FILE, help="This agent's own secrets, each with the origins that may receive it.")
@click.option(
    "--allow-private", type=Parsed("cidr", _parse_range), multiple=True, help="Let checks reach this private range."
)
@click.option("--allow-scripts", is_flag=True, help="Run scripts too, in the sandbox.")
@reference_target_option
@click.option(
    "--data",
    type=FOLDER,
    default=lambda: user_folder("agent"),
    show_default="`agent` in the user's state folder",
    help="Where flows remember used codes and rejected passwords.",
)
def command(url: str, token: str | None, token_file: Path | None, **others: Any) -> int:
    """Run one location's monitors for a server. Each option has a PITBIRD_* variable."""
    from pitbird.agent.link import require_https
    from pitbird.agent.secrets import exposure_of, read_text
    from pitbird.agent.serving import serve
    from pitbird.agent.settings import Settings

    # Taken out, so that no browser or other child process inherits it.
    os.environ.pop(TOKEN_VARIABLE, None)
    if not (token := (read_text(token_file) if token_file else token or "").strip()):
        raise NotSignedInError("An agent needs --token or --token-file. `pitbird locations token` makes one.")
    server = server_at(url, token)
    require_https(server.url)
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("pitbird.agent").setLevel(logging.INFO)
    if token_file and (warning := exposure_of(token_file)):
        logging.warning(warning)
    uvloop.run(serve(Settings(server, **others)))
    return Exit.OK
