"""What was asked for on the command line, laid over a manifest's guard."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pitbird.checks.http import Http
from pitbird.errors import InputError
from pitbird.fields import Model
from pitbird.rollback.settings import Rollback
from pitbird.schema.guards import Guard
from pitbird.schema.manifest import Manifest, load_manifest

DEFAULT_MANIFEST = Path("pitbird.yaml")

_OPTION_OF = {"url": "The URL or a --header", "expect": "--expect-status", "release": "--release or --release-header"}


@dataclass(frozen=True, slots=True)
class Options:
    target: str
    """A URL, or the id of a guard in the manifest."""
    file: Path | None = None
    state: Path | None = None
    dry_run: bool = False
    folder: Path = Path()
    """Where commands run."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Only the options that were given, by the names of a guard's keys, or of those that `guard_of` takes apart."""

    @property
    def is_url(self) -> bool:
        return "://" in self.target


def manifest_of(options: Options) -> Manifest | None:
    """A URL needs none, and gets none unless it is asked for."""
    if options.is_url and not (options.file or options.settings.get("notify")):
        return None
    path = options.file or DEFAULT_MANIFEST
    if not options.is_url and not options.file and not path.exists():
        raise InputError(
            f"{options.target!r:.80} is not a URL, which starts with http:// or https://, "
            f"and there is no {path} in which it could be a guard.",
            code="no_manifest",
        )
    return load_manifest(path)


def guard_of(options: Options, manifest: Manifest | None) -> Guard:
    given = dict(options.settings)
    if options.is_url:
        values: dict[str, Any] = {"url": {"url": options.target}}
    else:
        values = _given_in(_named(options.target, manifest.guards if manifest else {}))
    headers, statuses = given.pop("header", ()), given.pop("expect_status", ())
    if (headers or statuses) and not values.get("url"):
        raise InputError(f"--header and --expect-status apply to a `url`, and the guard {options.target} has none.")
    if headers:
        url = _given_in(values["url"]) if isinstance(values["url"], Http) else values["url"]
        values["url"] = url | {"headers": (url.get("headers") or {}) | dict(map(_header, headers))}
    if statuses:
        codes = [code.strip() for listed in statuses for code in listed.split(",")]
        values["expect"] = _given_in(values.get("expect")) | {"status": codes}
    mark = {
        key: given.pop(name) for key, name in (("equals", "release"), ("header", "release_header")) if name in given
    }
    values["release"] = _given_in(values.get("release")) | mark
    if "rollback" in given:
        given["rollback"] = _rollback(given["rollback"], values.get("rollback"))
    elif "rollback" not in values:
        raise InputError("Say how to roll back: --rollback COMMAND, --rollback auto or --rollback freeze.")
    try:
        return Guard.model_validate(values | given, by_name=True)
    except ValidationError as error:
        raise _refusal(error) from None


def _named(guard_id: str, guards: Mapping[str, Guard]) -> Guard:
    if guard_id in guards:
        return guards[guard_id]
    nearest = get_close_matches(guard_id, guards, n=1)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else "A URL starts with http:// or https://."
    raise InputError(f"The manifest has no guard {guard_id!r:.80}. {hint}", code="no_guard")


def _given_in(model: Model | None) -> dict[str, Any]:
    return {name: getattr(model, name) for name in model.model_fields_set} if model else {}


def _header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not colon:
        raise InputError("--header takes 'Name: value'.")
    return name.strip(), value.strip()


def _rollback(text: str, written: Rollback | None) -> Rollback:
    """Another way to roll back keeps the manifest's timeout, and its `live` command where that still applies."""
    try:
        chosen = Rollback.model_validate(text)
    except ValidationError as error:
        raise _refusal(error, "--rollback") from None
    if written is None:
        return chosen
    live = written.live if chosen.kind in ("command", "freeze") else None
    return chosen.model_copy(update={"timeout": written.timeout, "live": live})


def _refusal(error: ValidationError, option: str | None = None) -> InputError:
    problem = error.errors()[0]
    if not option and problem["loc"]:
        name = str(problem["loc"][0])
        option = _OPTION_OF.get(name, f"--{name.replace('_', '-')}")
    text = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
    text = "must not be empty" if problem["type"] in ("string_too_short", "too_short") else text
    return InputError(f"{option or 'The guard'}: {text}.")
