"""Options that the guard's commands share. None has a default here, as an option overrides the manifest's value."""

from collections.abc import Mapping
from typing import Any

import click

from pitbird.cli.options import DURATION, FILE, FOLDER, RATE, together

rollback_options = together(
    click.option("--rollback", metavar="COMMAND|auto|freeze", help="How to roll back. Required with a URL."),
    click.option("--rollback-to", metavar="RELEASE", help="The release to go back to."),
    click.option("--release", metavar="ID", help="The new release's id, such as its commit."),
    click.option("--verify", type=DURATION, help="How long recovery may take after a rollback.  [default: 3m]"),
)
place_options = together(
    click.option("--header", metavar="'NAME: VALUE'", multiple=True, help="Send it with each probe. May be repeated."),
    click.option("--expect-status", metavar="CODES", multiple=True, help="Such as 200,204.  [default: 2xx]"),
    click.option("--notify", metavar="ID", multiple=True, help="Page this channel of the manifest. May be repeated."),
    click.option("-f", "--file", type=FILE, help="The manifest, for its guards or channels.  [default: pitbird.yaml]"),
    click.option("--state", type=FOLDER, help="Where records are kept.  [default: .pitbird/guard]"),
)
policy_options = together(
    click.option("--rollback-above", type=RATE, help="The error rate that is too high.  [default: 5%]"),
    click.option("--latency-above", type=float, metavar="FACTOR", help="Times the baseline's latency.  [default: 1.5]"),
    click.option("--tolerate", type=DURATION, help="The longest blip that is forgiven.  [default: 10s]"),
    click.option("--warmup", type=DURATION, help="How long a new release may be unsteady.  [default: 20s]"),
)


def given(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None and value != ()}
