"""The parts of a check's form for a browser flow."""

from typing import Any

from pitbird.checks.flow import model as flow
from pitbird.drift.roles import ROLES
from pitbird.web.editor_parts import VALUE, Part, beside, field, inside, more, one_of, option, pairs, rows


def _element(model: type[flow.Target], *extras: Part, label: str = "Find by", none: str | None = None) -> Part:
    def way(key: str, name: str, *others: Part, **details: Any) -> Part:
        return option(name, {key: ""}, field(model, key, name, hint=None, **details), *others)

    ways = [
        way("role", "Role", field(model, "name", "Named", hint=None), suggestions=sorted(ROLES), example="button"),
        *(way(key, name) for key, name in _WAYS.items() if key in model.ways),
    ]
    exact = field(model, "exact", "Match", "choice", hint=None, options=_EXACTNESS)
    nth = field(model, "nth", "Which match", "number", hint="From 1.")
    absent = [field(model, "absent", "Must not be there", hint=None)] if model is flow.Condition else []
    chosen = one_of(label, *([option(none, {})] if none else []), *ways, inline=True)
    return inside(None, chosen, *extras, more("Matching", "", beside(exact, nth), *absent))


def _action(key: str, label: str, model: type[flow.Target], start: dict[str, Any], *extras: Part) -> Part:
    return option(label, {key: start}, inside(key, _element(model, *extras)))


_WAYS = {"label": "Label", "text": "Text", "test_id": "Test id", "css": "CSS selector", "url": "Page address"}
_EXACTNESS = [(None, "As usual"), (True, "The whole text"), (False, "A part of the text")]
_CLICK = {"click": {"role": "button"}}
_TYPED = field(flow.Fill, "value", "Value", keep=True, hint="${NAME} stands for a variable or a sealed value.")
_KEY = _element(flow.Press, field(flow.Press, "key", "Key"), none="Wherever the focus is")
FLOW_STEP = one_of(
    "Action",
    _action("click", "Click", flow.Target, _CLICK["click"]),
    _action("fill", "Type into a field", flow.Fill, {"label": "", "value": ""}, _TYPED),
    _action("select", "Choose an option", flow.Select, {"label": ""}, field(flow.Select, "value", "Option", keep=True)),
    _action("check", "Tick a box", flow.Tick, {"label": ""}, field(flow.Tick, "checked", "Leave it ticked", hint=None)),
    option("Press a key", {"press": "Enter"}, inside("press", _KEY, short="key")),
    _action("wait_for", "Wait for", flow.Condition, {"text": ""}),
    option("Go to", {"goto": ""}, field(flow.FlowStep, "goto", "Address", example="/account")),
    _action("totp", "Type a one-time code", flow.Totp, {"label": ""}, field(flow.Totp, "secret", "Seed", "secret")),
    option("Steps that may not be needed", {"optional": [_CLICK]}, rows("optional", "Optional steps", "step", _CLICK)),
    option(
        "Use shared steps",
        {"use": ""},
        field(flow.FlowStep, "use", "Id of the shared steps", hint=None, source="shared-steps"),
        pairs("with", "Parameters", "parameter", VALUE),
    ),
)
FLOW = (
    field(flow.Flow, "url", "Start page", example="https://shop.example/login", hint=None),
    rows("steps", "Steps", "step", _CLICK),
    rows("outcomes", "What proves that it worked", "outcome", {"text": ""}, _element(flow.Condition)),
)
FLOW_OPTIONS = more(
    "Options",
    "Sign-in, other origins, TLS",
    field(flow.Flow, "kind", "Kind", options=[("lifecycle", "Any journey"), ("login", "Sign-in")], hint=None),
    field(flow.Flow, "origins", "Other origins", "chips"),
    inside("rejected", _element(flow.Condition, label="Sign of a wrong password", none="Recognise it")),
    field(flow.Flow, "insecure", "Accept any certificate", hint=None),
)
