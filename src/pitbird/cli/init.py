"""`pitbird init`"""

import json
import re
from pathlib import Path

import click

from pitbird.cli.exits import Exit
from pitbird.cli.options import file_flag, file_option, json_option
from pitbird.cli.output import print_json, say
from pitbird.egress.urls import parse_url
from pitbird.errors import InputError

_STARTER = """\
# Run these checks with `pitbird check`. After an edit, `pitbird validate` finds mistakes.
version: 1
name: {name}

defaults:
  timeout: 10s

monitors:
  home:
    http: {url}
    degraded_after: 3s

  # api:
  #   http:
  #     url: {health}
  #     headers: {{Authorization: "Bearer ${{API_TOKEN}}"}}  # from the environment or .env
  #   expect:
  #     status: 200
  #     json:
  #       $.db: ok

  # database:
  #   tcp: {{host: localhost, port: 5432}}
"""


@click.command()
@click.argument("url", default="https://example.com")
@file_option
@click.option("--force", is_flag=True, help="Overwrite the file if it exists.")
@json_option
def command(url: str, file: Path, force: bool, as_json: bool) -> int:
    """Write a starter manifest that checks URL."""
    try:
        target = parse_url(url if "://" in url else f"https://{url}")
    except ValueError as error:
        raise InputError(f"URL: {error}.") from None
    if target.credentials:
        raise InputError("A manifest is meant to be committed, so leave the password out of the URL, and add `auth`.")
    name = re.sub(r"\W+", "-", file.absolute().parent.name).strip("-").lower() or "my-project"
    if file.suffix.lower() == ".json":
        text = json.dumps({"version": 1, "name": name, "monitors": {"home": {"http": target.text}}}, indent=2) + "\n"
    else:
        text = _STARTER.format(
            name=json.dumps(name), url=json.dumps(target.text), health=f"{target.origin.text}/health"
        )
    try:
        with file.open("w" if force else "x", encoding="utf-8") as manifest:
            manifest.write(text)
    except FileExistsError:
        raise InputError(f"{file} exists already. Pass --force to overwrite it.", code="exists") from None
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}.") from None
    if as_json:
        print_json({"file": str(file)})
    else:
        say(f"Wrote {file}. Edit it, then run: pitbird check{file_flag(file)}")
    return Exit.OK
