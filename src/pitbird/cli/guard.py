"""`pitbird guard`: its first word is `rollback`, `replay`, or else what to watch."""

from importlib import import_module
from typing import Any

import click


class _Dispatch(click.Command):
    def make_context(
        self, info_name: str | None, args: list[str], parent: click.Context | None = None, **extra: Any
    ) -> click.Context:
        word = args[0] if args and args[0] in ("rollback", "replay") else None
        chosen: click.Command = import_module(f"pitbird.cli.guard_{word or 'watch'}").command
        if word:
            return chosen.make_context(f"{info_name} {word}", args[1:], parent, **extra)
        return chosen.make_context(info_name, args, parent, **extra)


command = _Dispatch("guard")
