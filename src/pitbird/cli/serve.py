"""`pitbird serve`."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click
import uvloop

from pitbird.cli.exits import Exit
from pitbird.cli.model_options import model_options, take_model_access
from pitbird.cli.options import DURATION, Parsed
from pitbird.cli.output import notice
from pitbird.cli.reference_targets import reference_target_option
from pitbird.cli.storage_options import data_option, database_option, key_file_option
from pitbird.db.postgres.urls import shown
from pitbird.egress.urls import host_and_port, parse_url
from pitbird.errors import InputError
from pitbird.installation.roles import Role, roles_of
from pitbird.installation.settings import (
    OidcClient,
    Settings,
    parse_allowed_range,
    parse_name_server,
    parse_provider_url,
)


@click.command(context_settings={"auto_envvar_prefix": "PITBIRD", "show_default": True})
@data_option
@database_option
@key_file_option
@click.option("--nats", metavar="URL", help="Work with other processes through this NATS server. Needs --database.")
@click.option(
    "--role",
    "roles",
    type=click.Choice([role.value for role in Role]),
    envvar="PITBIRD_ROLE",
    multiple=True,
    help="Do only this part of the work; repeat it for several. Needs --nats.",
)
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8470, help="The port to listen on.")
@click.option(
    "--public-url",
    type=Parsed("url", lambda text: parse_url(text).text),
    help="Where people and jobs reach this server, if not at its host and port.",
)
@click.option(
    "--allow-private",
    type=Parsed("[org=]cidr", parse_allowed_range),
    multiple=True,
    help="Let checks and channels reach this private range; with ORG=, only that organisation's.",
)
@click.option("--rate-limit", type=click.IntRange(1), default=12_000, help="API requests a minute, for each caller.")
@reference_target_option
@click.option("--retention", type=DURATION, default="400d", help="How long history, alerts and the audit log are kept.")
@click.option("--max-running", type=click.IntRange(1, 1000), default=4, help="Manual runs of one project at a time.")
@click.option("--max-queued", type=click.IntRange(1, 10000), default=100, help="Manual runs of one project that wait.")
@click.option(
    "--domain-resolver",
    type=Parsed("host[:port]", parse_name_server),
    help="The name server that verifies status pages' domains, if not this machine's.",
)
@click.option("--oidc-issuer", type=Parsed("url", parse_provider_url), help="An OpenID Connect provider to sign in at.")
@click.option("--oidc-client-id", help="Our id there. The secret comes from PITBIRD_OIDC_CLIENT_SECRET.")
@model_options
def command(host: str, port: int, public_url: str | None, **others: Any) -> int:
    """Run monitors, alerts and the API, alone or in a cluster. Each option has a PITBIRD_* variable."""
    others["models"] = take_model_access(others)
    others["oidc"] = _oidc_client(others.pop("oidc_issuer"), others.pop("oidc_client_id"))
    os.environ.pop("PITBIRD_NATS", None)  # It may hold a password, which no child process should inherit.
    others["roles"] = roles_of(
        others["roles"], has_database=bool(others.get("database")), has_nats=bool(others["nats"])
    )
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
        with _listening_on(host, port):
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            if ":" in host:
                listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
            listener.bind((host, port))
            # A replica refuses connections until it is ready, so that a load balancer takes a ping to another.
            if not others["nats"]:
                listener.listen()
        # Only now, so that a command which was started beside the server waits for it, and is not refused.
        from pitbird.server.serving import serve

        own_url = f"http://{host_and_port(host, listener.getsockname()[1])}"
        settings = Settings(public_url=(public_url or own_url).rstrip("/"), **others)

        def ready(more: str | None) -> None:
            with _listening_on(host, port):
                listener.listen()
            store = shown(settings.database) if settings.database else settings.data
            greeting = f"pitbird is listening on {own_url}, with its data in {store}"
            notice(f"{greeting}\n{more}" if more else greeting)

        uvloop.run(serve(settings, listener, ready))
    return Exit.OK


def _oidc_client(issuer: str | None, client_id: str | None) -> OidcClient | None:
    # Taken out, so that no browser or other child process inherits it.
    secret = os.environ.pop("PITBIRD_OIDC_CLIENT_SECRET", "").strip()
    if issuer and client_id:
        return OidcClient(issuer, client_id.strip(), secret)
    if issuer or client_id:
        raise InputError("--oidc-issuer and --oidc-client-id go together.")
    return None


@contextmanager
def _listening_on(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot listen on {host_and_port(host, port)}: {error.strerror}.") from None
