"""Models written back as JSON-ready data, in the manifest's own spelling and with one spelling for each meaning."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, get_args, overload

from pitbird.assertions import spelling
from pitbird.assertions.expect import Expect
from pitbird.checks.dns import Dns, Server
from pitbird.checks.flow.model import Press
from pitbird.checks.http import Http
from pitbird.checks.ping import Ping
from pitbird.checks.script.model import Code
from pitbird.checks.script.model import Script as PythonScript
from pitbird.checks.script.plan import source_of
from pitbird.checks.steps import Save
from pitbird.checks.tcp import Tcp, Turn, split_port
from pitbird.checks.tls import Tls
from pitbird.egress.urls import bracketed, is_address
from pitbird.errors import InputError
from pitbird.fields import Model, Written, as_json, find_file
from pitbird.notify.apprise import Apprise
from pitbird.notify.slack import Slack
from pitbird.notify.webhook import Webhook
from pitbird.pem import is_pem
from pitbird.references import AnyModel, References, names_in
from pitbird.rollback.settings import Rollback, Script
from pitbird.schema.guards import Guard
from pitbird.schema.monitors import Watch
from pitbird.schema.variables import Variable

_Data = dict[str, Any]
_ALWAYS_WRITTEN = object()
_LARGEST_PEM_FILE = 1_000_000
_PEM_BLOCK = re.compile(r"-----BEGIN ([A-Z0-9 ]+)-----[^$]*?-----END \1-----")


@overload
def plain(model: Model) -> _Data: ...
@overload
def plain(model: Sequence[Model]) -> list[_Data]: ...
def plain(model: Model | Sequence[Model]) -> _Data | list[_Data]:
    """What was set, without nulls and without defaults that change nothing. Validating it gives the same meaning.

    Compare two results as JSON text with sorted keys: to Python, `true`, `1` and `1.0` are equal.
    """
    if not isinstance(model, Model):
        return [plain(item) for item in model]
    data, given, values = {}, model.model_fields_set, model.__dict__
    for name, key, spell, implied in _fields_of(type(model)):
        if name in given and (value := values[name]) is not None and (written := spell(value)) != implied:
            data[key] = written
    if isinstance(model, Http) and data.get("method") == ("POST" if "body" in data or "json" in data else "GET"):
        del data["method"]
    return data


def with_file_contents(model: AnyModel, references: References) -> AnyModel:
    """With each file's content in the place of its name. Raises InputError for a file that cannot be used.

    A reference stays as it is, unless its value here is the name of a file.
    """
    if isinstance(model, PythonScript):
        return _with_source(model, references)  # type: ignore[return-value]
    changes = {}
    for name in model.model_fields_set:
        value = getattr(model, name)
        new = _content(name, value, references) if value and name in model.pem_fields else _inside(value, references)
        if new is not value:
            changes[name] = new
    return model.model_copy(update=changes) if changes else model


def _with_source(script: PythonScript, references: References) -> PythonScript:
    try:
        return script.model_copy(update={"file": None, "source": Code(source_of(script, references.folder))})
    except InputError as error:
        raise InputError(f"file: {error.message}", code=error.code) from None


def _inside(value: Any, references: References) -> Any:
    if isinstance(value, Model):
        return with_file_contents(value, references)
    if not isinstance(value, (tuple, dict)):
        return value
    old = list(value.values() if isinstance(value, dict) else value)
    new = [_inside(item, references) for item in old]
    if all(one is other for one, other in zip(old, new, strict=True)):
        return value
    return dict(zip(value, new, strict=True)) if isinstance(value, dict) else tuple(new)


def _content(field: str, written: str, references: References) -> str:
    if references.unset_among(names_in(written)) or is_pem(name := references.fill_text(written)):
        return written
    try:
        with find_file(name, references.folder).open(encoding="ascii", errors="ignore") as file:
            text = file.read(_LARGEST_PEM_FILE + 1)
        if len(text) > _LARGEST_PEM_FILE:
            raise ValueError(f"{name} is larger than 1 MB")
        # A CA's own key, kept in the same file, is not needed for trust and must not travel.
        blocks = [block[0] for block in _PEM_BLOCK.finditer(text) if field != "ca_file" or "KEY" not in block[1]]
        if not blocks:
            raise ValueError(f"{name} holds no PEM {'key' if field == 'key' else 'certificate'}")
    except (ValueError, OSError) as error:
        raise InputError(references.masker.mask(f"{field}: {error}"), code="invalid_file") from None
    return "\n".join(blocks) + "\n"


def _value(value: Any) -> Any:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Model):
        data, shorten = plain(value), _SHORT_FORMS.get(type(value))
        return shorten(data) if shorten else data
    if isinstance(value, (tuple, list)):
        return [_value(item) for item in value]
    if isinstance(value, dict):
        return {key: _value(item) for key, item in value.items()}
    return value.text.replace("$${", "$$${") if isinstance(value, Script) else value


def _only(key: str) -> Callable[[_Data], Any]:
    return lambda data: data[key] if len(data) == 1 and key in data else data


def _address(data: _Data) -> Any:
    if not data.keys() <= {"host", "port"}:
        return data
    host = bracketed(data["host"]) if is_address(data["host"]) else data["host"]
    parts = {"host": host, "port": str(data["port"])} if "port" in data else {"host": host}
    short = ":".join(parts.values())
    return short if split_port(short) == parts else data


def _rollback(data: _Data) -> Any:
    (key, value), *more = data.items()
    return key if not more and value in (True, {}) else data


def _host(host: str) -> str:
    return host.strip("[]") if is_address(host.strip("[]")) else host


_SHORT_FORMS: dict[type[Model], Callable[[_Data], Any]] = {
    **dict.fromkeys((Http, Webhook, Slack, Apprise), _only("url")),
    **dict.fromkeys((Tcp, Tls, Server), _address),
    Dns: _only("name"),
    Ping: _only("host"),
    Save: _only("json"),
    Press: _only("key"),
    Variable: _only("value"),
    Rollback: _rollback,
}
_SPELLINGS: dict[tuple[type[Model], str], Callable[[Any], Any]] = {
    (Expect, "status"): spelling.spell_status,
    (Expect, "body"): spelling.spell_text,
    (Expect, "headers"): spelling.spell_texts_by_name,
    (Expect, "json_values"): spelling.spell_json,
    (Expect, "final_url"): spelling.spell_text,
    (Expect, "duration"): spelling.spell_durations,
    (Expect, "cert_days"): spelling.spell_number,
    (Expect, "answers"): spelling.spell_text,
    (Expect, "http_version"): spelling.spell_words,
    (Expect, "rcode"): spelling.spell_words,
    (Expect, "records"): spelling.spell_texts_by_name,
    (Turn, "expect"): spelling.spell_reply,
    (Http, "json_body"): as_json,
    (Http, "method"): lambda method: method if "${" in method else method.upper(),
    **dict.fromkeys(((Tcp, "host"), (Tls, "host"), (Server, "host")), _host),
}


class _Field(NamedTuple):
    name: str
    key: str
    spell: Callable[[Any], Any]
    implied: Any
    """The spelling that says no more than leaving the field out."""


@cache
def _fields_of(model: type[Model]) -> list[_Field]:
    fields = []
    for name, field in model.model_fields.items():
        spell = _SPELLINGS.get((model, name)) or _spelling_in([*field.metadata, field.annotation]) or _value
        # Left out, these come from `defaults` or from the command line, so their own default says something.
        overrides = model is Guard or (issubclass(model, Watch) and name in Watch.model_fields)
        if field.is_required() or (overrides and name != "expect"):
            implied = _ALWAYS_WRITTEN
        elif (default := field.get_default(call_default_factory=True)) is not None:
            implied = spell(default)
        else:
            implied = {} if name in ("headers", "save", "parameters") else _ALWAYS_WRITTEN
        fields.append(_Field(name, field.alias or name, spell, implied))
    return fields


def _spelling_in(annotations: Sequence[Any]) -> Callable[[Any], Any] | None:
    for annotation in annotations:
        if spell := annotation.spell if isinstance(annotation, Written) else _spelling_in(get_args(annotation)):
            return spell
    return None
