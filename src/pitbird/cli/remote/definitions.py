"""A definition, or a patch of one, from JSON, a file, standard input and options. The server validates it."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import click

from pitbird.cli.options import FILE
from pitbird.cli.remote.asking import piped
from pitbird.cli.remote.tables import Item
from pitbird.errors import InputError
from pitbird.pem import is_pem

_STANDARD_INPUT = Path("-")
_MOST_KEYS = 64
_DEEPEST = 8
"""No file is named further in."""
# Their keys are the user's own, and name no files.
_FREE_FORM = ("json", "headers", "expect", "save")


class Field(NamedTuple):
    """A plain option for an everyday key."""

    flag: str
    place: str
    """Keys, with dots between them."""
    metavar: str | None
    """None for a switch."""
    help: str
    many: bool = False
    displaces: tuple[str, ...] = ()
    """Keys that an update takes out to make way for it."""
    aliases: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"field_{self.flag.lstrip('-').replace('-', '_')}"

    @property
    def option(self) -> click.Option:
        said = f"{self.help} Repeat it for more." if self.many else self.help
        shape: Item = {"metavar": self.metavar, "multiple": self.many} if self.metavar else {"is_flag": True}
        return click.Option([self.flag, *self.aliases, self.name], help=said, **shape)


def options_for(fields: Sequence[Field], payload_flags: Sequence[str]) -> list[click.Parameter]:
    return [
        *(field.option for field in fields),
        click.Option(["--set", "settings"], multiple=True, metavar="KEY=VALUE", help="Any key, as in a.b=c."),
        click.Option([*payload_flags, "payloads"], multiple=True, metavar="JSON", help="The definition."),
        click.Option(["-f", "--file"], type=FILE, help="The definition as YAML or JSON; - is standard input."),
    ]


def definition_from(
    given: Item, fields: Sequence[Field], payload_flags: Sequence[str], *, is_patch: bool, may_be_empty: bool = False
) -> Item:
    """`given` has the values of `options_for`. Options go over what a file or payload says."""
    payloads, file = given["payloads"], given["file"]
    if len(payloads) + bool(file) > 1:
        raise InputError(f"Give the definition once: as only one of {', '.join(payload_flags)} or --file.")
    chosen = [field for field in fields if given[field.name] not in (None, False, ())]
    if not (payloads or file or chosen or given["settings"] or may_be_empty):
        file = _STANDARD_INPUT
    data = _from_json(payloads[0], "The payload") if payloads else _from_file(file) if file else {}
    if not isinstance(data, dict):
        raise InputError("Expected a definition as keys and values: in options, --payload, --file or standard input.")
    data = _with_contents(data, file.parent if file else Path())
    plain = (_nested(field.place, list(given[field.name]) if field.many else given[field.name]) for field in chosen)
    for change in (*plain, *map(_from_setting, given["settings"])):
        data = _overlaid(data, _with_contents(change, Path()))
    return {key: None for field in chosen for key in field.displaces if is_patch} | data


def _from_json(text: str | bytes, source: str) -> Any:
    def to_map(pairs: list[tuple[str, Any]]) -> Item:
        if len(mapping := dict(pairs)) < len(pairs):
            raise ValueError("it has a key twice")
        return mapping

    try:
        return json.loads(text, object_pairs_hook=to_map, parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} is not valid JSON: {error}.") from None


def _from_file(file: Path) -> Any:
    if file == _STANDARD_INPUT:
        content = piped()
        try:
            return _from_json(content, "Standard input")
        except InputError:
            return _typed(_from_yaml(content, "Standard input"))
    from pitbird.schema.document import Document

    document = Document(file)
    document.raise_problems()
    return _typed(document.data)


def _from_yaml(content: bytes, source: str) -> Any:
    import yaml

    from pitbird.schema.syntax import likely_cause
    from pitbird.schema.yaml_reader import Refusal, read_yaml

    def refuse(line: int, message: str) -> None:
        raise InputError(f"{source}, line {line}: {message}.")

    try:
        return read_yaml(content, refuse)
    except Refusal as refusal:
        refuse(refusal.line, str(refusal))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = likely_cause(content.decode(errors="replace").split("\n")[:line], "flow" in (error.context or ""))
        refuse(line, cause or f"not valid YAML or JSON: {error.problem}")
    except yaml.YAMLError:
        raise InputError(f"{source} is not UTF-8 text.") from None


def _typed(value: Any, keys: tuple[str, ...] = ()) -> Any:
    """A bare scalar travels as it is spelled, so that `1.10` stays a name. Only within `json` does its type count."""
    if keys[-2:] == ("expect", "json") and isinstance(value, dict):
        return {path: _expectation(path, item) for path, item in value.items()}
    if keys[-1:] == ("json",):
        from pitbird.fields import as_json

        return as_json(value)
    if isinstance(value, dict):
        return {key: _typed(item, (*keys, key)) for key, item in value.items()}
    return [_typed(item, keys) for item in value] if isinstance(value, list) else value


def _expectation(path: str, value: Any) -> Any:
    """An unquoted `1.10` matches a number and a text, and has a spelling of its own in JSON."""
    from pitbird.assertions.expect import Expect
    from pitbird.fields import as_json
    from pitbird.schema.plain import plain

    with suppress(ValueError):  # The server words the mistake.
        return value and plain(Expect.model_validate({"json": {path: value}}))["json"][path]
    return as_json(value)


def _from_setting(setting: str) -> Item:
    place, equals, text = setting.partition("=")
    if not (place and equals) or place.count(".") > _MOST_KEYS:
        raise InputError("--set takes KEY=VALUE, such as every=30s or http.method=HEAD.")
    value: Any = None if text == "null" else text
    if text.startswith(("[", "{", '"')):
        value = _from_yaml(text.encode(errors="replace"), f"--set {place}")
    elif value and "json" in _keys_in(place):
        from pitbird.fields import Bare

        value = Bare(text)
    return dict(_typed(_nested(place, value)))


def _keys_in(place: str) -> list[str]:
    """A JSON path, as in `expect.json.$.db`, is one key."""
    keys, *json_path = re.split(r"\.(?=(?:count\()?(?:lax )?\$)", place, maxsplit=1)
    return [*keys.split("."), *json_path]


def _nested(place: str, value: Any) -> Item:
    for key in reversed(_keys_in(place)):
        value = {key: value}
    return dict(value)


def _overlaid(data: Item, changes: Item) -> Item:
    merged = dict(data)
    for key, new in changes.items():
        old = merged.get(key)
        if isinstance(new, dict) and not isinstance(old, dict | None):
            raise InputError(f"`{key}` is given both as one value and by its keys. Spell it with keys throughout.")
        merged[key] = _overlaid(old, new) if isinstance(new, dict) and old else new
    return merged


def _with_contents(value: Any, folder: Path, room: int = _DEEPEST) -> Any:
    """With PEM text in the place of each file's name, as a server reads no files."""
    if isinstance(value, list) and room:
        return [_with_contents(item, folder, room - 1) for item in value]
    if not (isinstance(value, dict) and room):
        return value
    read = {}
    for key, item in value.items():
        if key == "ca_file":
            read[key] = _pem(key, item, folder)
        elif key == "client_cert" and isinstance(item, dict):
            read[key] = item | {part: _pem(part, item[part], folder) for part in item.keys() & {"cert", "key"}}
        elif key not in _FREE_FORM:
            read[key] = _with_contents(item, folder, room - 1)
    return value | read


def _pem(key: str, written: Any, folder: Path) -> Any:
    if not isinstance(written, str) or is_pem(written):
        return written
    from pitbird.checks.http import ClientCert, Http
    from pitbird.references import References
    from pitbird.schema.plain import with_file_contents

    fields: Item = {key: written}
    holder = (Http if key == "ca_file" else ClientCert).model_construct(**fields)
    return getattr(with_file_contents(holder, References({}, folder=folder)), key)
