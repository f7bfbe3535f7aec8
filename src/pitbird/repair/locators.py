"""The locators in a script that a repair may change: those that serve an action, and nothing else."""

import ast
import json
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from pitbird.checks.script.validation import parsed
from pitbird.repair.controls import Control

ACTIONS = {
    **dict.fromkeys(("click", "dblclick", "tap"), "click"),
    **dict.fromkeys(("fill", "type", "press_sequentially"), "fill"),
    **dict.fromkeys(("check", "uncheck", "set_checked"), "check"),
    "select_option": "select",
    "press": "press",
}
_FINDERS = {"locator", *(f"get_by_{way}" for way in ("role", "label", "placeholder", "text", "test_id", "title"))}
_TEXT = r'"(?:[^"\\\n]|\\["\\])+"'
_AS_WE_WRITE_IT = re.compile(rf'get_by_(?:role\("[a-z]+", name=|label\(|placeholder\(){_TEXT}, exact=True\)')
_MARK = "\ufeff"


class Locator(NamedTuple):
    """Such as `get_by_role("button", name="Save")`, without what it is called on."""

    start: int
    end: int
    """In the source's UTF-8."""
    text: str
    line: int
    role: str | None
    name: str
    actions: tuple[ast.Call, ...]

    @property
    def is_as_we_write_it(self) -> bool:
        return bool(_AS_WE_WRITE_IT.fullmatch(self.text))

    @property
    def takes_more_than_literals(self) -> bool:
        given = (value for call in self.actions for value in (*call.args, *(one.value for one in call.keywords)))
        return not all(isinstance(value, ast.Constant) for value in given)

    def action_on(self, line: int) -> str | None:
        on_it = (call for call in self.actions if call.lineno <= line <= (call.end_lineno or 0))
        return next((ACTIONS[method_of(call)] for call in on_it), None)


def method_of(node: ast.AST | None) -> str:
    return node.func.attr if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) else ""


def locators_in(source: str) -> list[Locator]:
    """In the order of the source."""
    tree, content = parsed(source), source.encode()
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    mark = len(content) - len(source.removeprefix(_MARK).encode())
    starts = [0, *accumulate(map(len, content[mark:].splitlines(keepends=True)), initial=mark)]
    found = []
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and (said := _said_by(call)) and (actions := _actions_of(call, parents)):
            line = call.func.end_lineno or 0
            start = starts[line] + (call.func.end_col_offset or 0) - len(method_of(call))
            end = starts[call.end_lineno or 0] + (call.end_col_offset or 0)
            found.append(Locator(start, end, content[start:end].decode(errors="replace"), line, *said, actions))
    return sorted(found, key=lambda locator: locator.start)


def position_at(locators: list[Locator], line: int) -> int | None:
    """Of the one whose action is on that line."""
    found = [position for position, locator in enumerate(locators) if locator.action_on(line)]
    return found[0] if len(found) == 1 else None


def around(source: str, locators: list[Locator]) -> list[bytes]:
    """All of the source but them."""
    content, edges = source.encode(), [0, *(edge for one in locators for edge in (one.start, one.end)), None]
    return [content[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def pointed_at(source: str, locator: Locator, control: Control) -> str:
    name, content = json.dumps(control.name, ensure_ascii=False), source.encode()
    opening = f"{control.named_by}(" if control.named_by else f'role("{control.role}", name='
    return f"{content[: locator.start].decode()}get_by_{opening}{name}, exact=True){content[locator.end :].decode()}"


def _said_by(call: ast.Call) -> tuple[str | None, str] | None:
    """Its role and its name. One that is computed or filtered says more than that, and stays as it is."""
    given = {one.arg: one.value for one in call.keywords} | {"": call.args[0] if len(call.args) == 1 else None}
    values = {key: value.value for key, value in given.items() if isinstance(value, ast.Constant)}
    if method_of(call) not in _FINDERS or len(values) < len(given) or not values.keys() <= {"", "name", "exact"}:
        return None
    first = str(values[""])
    return (first, str(values.get("name", ""))) if method_of(call) == "get_by_role" else (None, first)


def _actions_of(call: ast.Call, parents: dict[ast.AST, ast.AST]) -> tuple[ast.Call, ...]:
    """Empty unless actions are all that it is used for, directly or through a local variable."""
    parent, uses = parents[call], list[ast.AST]([call])
    if isinstance(parent, ast.Assign) and len(parent.targets) == 1 and isinstance(name := parent.targets[0], ast.Name):
        scope = next((one for one in _above(call, parents) if isinstance(one, ast.FunctionDef | ast.ClassDef)), None)
        nodes = list(ast.walk(scope)) if isinstance(scope, ast.FunctionDef) else []
        if any(isinstance(one, ast.Global | ast.Nonlocal) for one in nodes):
            return ()
        uses = [one for one in nodes if isinstance(one, ast.Name) and one.id == name.id and one is not name]
    actions = [_action_on(use, parents) for use in uses]
    return tuple(filter(None, actions)) if all(actions) else ()


def _action_on(node: ast.AST, parents: dict[ast.AST, ast.AST]) -> ast.Call | None:
    if isinstance(parent := parents[node], ast.Attribute) and parent.attr in ("first", "last"):
        return _action_on(parent, parents)
    call = parents.get(parent)
    if not (isinstance(call, ast.Call) and call.func is parent):
        return None
    if method_of(call) == "nth":
        return _action_on(call, parents)
    is_a_trial = any(one.arg == "trial" for one in call.keywords)  # It asserts that it could be clicked.
    if method_of(call) not in ACTIONS or is_a_trial or not isinstance(parents[call], ast.Expr):
        return None
    return None if any(map(_may_swallow_a_failure, _above(call, parents))) else call


def _may_swallow_a_failure(node: ast.AST) -> bool:
    """There a locator that finds nothing is a way to pass."""
    if isinstance(node, ast.With):
        return any(re.search(r"raises|suppress", ast.unparse(item)) for item in node.items)
    return isinstance(node, ast.Try | ast.TryStar) and bool(node.handlers)


def _above(node: ast.AST, parents: dict[ast.AST, ast.AST]) -> Iterator[ast.AST]:
    while node in parents:
        yield (node := parents[node])
