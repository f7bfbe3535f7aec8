"""How each guard was last started, so that `pitbird guard rollback` needs no options in an emergency.

It is kept in the user's own folder, and not in the state folder: that one is cached and uploaded, and a command must
be neither shown to others nor taken from them. Headers, and a URL's query or password, are not kept at all.
"""

from hashlib import sha256
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from pitbird.errors import InputError
from pitbird.guard.narration import Say
from pitbird.guard.options import DEFAULT_MANIFEST, Options
from pitbird.guard.plan import Plan
from pitbird.workspace import user_folder, write_atomically

VERSION = 1

_NOT_KEPT = ("header", "control", "deploy", "release", "rollback_to")


class Remembered(BaseModel):
    version: int
    target: str
    file: Path | None
    folder: Path
    settings: dict[str, Any]
    can_probe: bool
    """Nothing that the probes need was left out."""


def remember(plan: Plan, guard_folder: Path, say: Say) -> None:
    options = plan.options
    is_plain = not options.is_url or not set("?@") & set(options.target)
    uses_manifest = not options.is_url or options.file or options.settings.get("notify")
    remembered = Remembered(
        version=VERSION,
        target=options.target if is_plain else plan.name,
        file=(options.file or DEFAULT_MANIFEST).absolute() if uses_manifest else None,
        folder=options.folder.absolute(),
        settings={name: value for name, value in options.settings.items() if name not in _NOT_KEPT},
        can_probe=is_plain and "header" not in options.settings,
    )
    try:
        write_atomically(_path_for(guard_folder), remembered.model_dump_json(), 0o600)
    except OSError as error:
        say(f"`pitbird guard rollback` will need these options again, as they cannot be kept: {error.strerror}.")


def recall(guard_folder: Path) -> Remembered | None:
    try:
        remembered = Remembered.model_validate_json(_path_for(guard_folder).read_bytes())
    except (OSError, ValidationError):
        return None
    if remembered.version != VERSION:
        raise InputError(f"{_path_for(guard_folder)} is of a newer version; upgrade pitbird.", code="invalid_file")
    return remembered


def laid_over(remembered: Remembered, options: Options) -> Options:
    target, file = options.target or remembered.target, options.file or remembered.file
    settings = remembered.settings | dict(options.settings)
    return Options(target, file, options.state, options.dry_run, remembered.folder, settings)


def _path_for(guard_folder: Path) -> Path:
    return user_folder("guards") / f"{sha256(bytes(guard_folder.resolve())).hexdigest()[:32]}.json"
