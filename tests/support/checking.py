"""Runs a check in this process, by the same path as `pitbird check`."""

import json
import socket
import textwrap
from pathlib import Path

from pitbird.checks.context import open_context
from pitbird.checks.engine import run
from pitbird.egress.network import Network
from pitbird.schema.manifest import load_manifest
from pitbird.schema.selection import prepare_all, select
from pitbird.schema.variables import local_references


def write_manifest(content, name="pitbird.yaml"):
    """`content` is YAML text, or data."""
    path = Path(name)
    path.write_text(textwrap.dedent(content) if isinstance(content, str) else json.dumps(content, ensure_ascii=False))
    return path


def prepared(content):
    path = write_manifest(content)
    manifest = load_manifest(path)
    references = local_references(manifest.variables, path.parent)
    return prepare_all(manifest, select(manifest), references), references


def network_with(names, policy=None):
    """A network on which only these names exist, so that no test asks a resolver outside."""

    def lookup(host):
        if host not in names:
            raise socket.gaierror(socket.EAI_NONAME, "no such name")
        return names[host]

    return Network(policy, lookup)


async def run_check(monitor, network=None, **sections):
    """The result of one monitor, given as data or as a line of YAML."""
    content = f"monitors:\n  it: {monitor}" if isinstance(monitor, str) else {"monitors": {"it": monitor}, **sections}
    (check,), references = prepared(content)
    async with open_context(references, network=network) as context:
        return await run(check, context)
