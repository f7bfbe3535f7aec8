"""The part of JSONata that paths and matchers can say. Kuma compares the result as a text.

Every path is `lax`, since JSONata steps into lists by itself and the import cannot see where the answer has them.
"""

import json
import re
from typing import Any

from pitbird.assertions.matchers import as_number
from pitbird.importers.account import Item, UnsupportedError
from pitbird.importers.draft import Entry
from pitbird.importers.patterns import literal

_Matchers = list[dict[str, Any]]

_LONGEST_QUERY = 1000
_TEXT = r""""(?:[^"\\]|\\.)*"|'[^'\\]*'"""
_NAME = r"(?:[^\W\d]\w*|`[^`]*`)"
_VALUE = rf"(?:{_TEXT}|-?\d+(?:\.\d+)?|true|false|null)"
_OPERATOR = r"(?:!=|<=|>=|=|<|>)"
_TEST = rf"\s*({_NAME}(?:\.{_NAME})*)\s*({_OPERATOR})\s*({_VALUE})\s*"
_STEP = re.compile(rf"\.(?P<name>{_NAME}|{_TEXT})|\[\s*(?P<index>-?\d+)\s*\]|\[(?P<filter>(?:{_TEXT}|[^]\"'])+)\]")
_CALL = re.compile(r"\$(count|length|exists|number|string)\((.*)\)", re.DOTALL)
_COMPARISON = re.compile(rf"(.+?)\s*({_OPERATOR})\s*({_VALUE})", re.DOTALL)
_NAME_IN_A_NAME = re.compile(rf"@(?:\.\w+|\[(?:{_TEXT})\])[.\[]")
_ORDER = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_ON_NUMBERS = _ORDER | {"==": "equals", "=": "equals", "!=": "not_equals"}


def _beyond_us() -> UnsupportedError:
    return UnsupportedError(
        "its JSONata is more than a path, a filter, a comparison, `and`, $count, $length or $exists; "
        "write it under `expect.json`, or as a script"
    )


def as_in_javascript(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def expectation(item: Item, query: str, operator: str, expected: str) -> Entry:
    expect = _expectation(query, operator, expected)
    if "json" in expect and re.search(r",\S", expected):
        item.note("if the query finds a list, each item is compared, where Kuma 1.x joined them with commas")
    if any(_NAME_IN_A_NAME.search(path) for path in expect.get("json", ())):
        item.note("inside a filter, a name does not step into a list as in JSONata, so the filter skips such an item")
    return expect


def _expectation(query: str, operator: str, expected: str) -> Entry:
    if len(query := query.strip()) > _LONGEST_QUERY or operator not in (*_ON_NUMBERS, "contains"):
        raise _beyond_us()
    if query in ("", "$"):
        return {"body": _on_body(operator, expected)}
    parts = _split(query, "and")
    comparisons = [_COMPARISON.fullmatch(part.strip()) for part in parts]
    if len(parts) == 1 and not comparisons[0]:
        return {"json": dict([_on_result(query, operator, expected)])}
    if (operator, expected) not in (("==", "true"), ("!=", "false")):
        raise _beyond_us()
    tests: dict[str, _Matchers] = {}
    for part, found in zip(parts, comparisons, strict=True):
        path, matchers = _compared(*found.groups()) if found else _on_result(part.strip(), "==", "true")
        tests.setdefault(path, []).extend(matchers)
    return {"json": tests}


def _split(text: str, word: str) -> list[str]:
    """At a word that is outside quotes and brackets."""
    hidden = re.sub(rf"{_TEXT}|`[^`]*`", lambda found: "_" * len(found[0]), text)
    hidden = re.sub(r"\[[^]]*\]", lambda found: "_" * len(found[0]), hidden)
    cuts = [0, *(place for found in re.finditer(rf"\s{word}\s", hidden) for place in found.span()), len(text)]
    return [text[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True)]


def _on_body(operator: str, expected: str) -> _Matchers:
    """The whole answer is the value, which need not be JSON."""
    if operator in ("==", "!="):
        return [{"matches" if operator == "==" else "not_matches": rf'^\s*"?{literal(expected)}"?\s*$'}]
    return _on_text(operator, expected)


def _on_result(query: str, operator: str, expected: str) -> tuple[str, _Matchers]:
    function, inner = call.groups() if (call := _CALL.fullmatch(query)) else (None, query)
    if function == "exists":
        if operator not in ("==", "!=") or expected not in ("true", "false"):
            raise _beyond_us()
        return _path(inner), [{"exists": (expected == "true") == (operator == "==")}]
    if function in ("count", "length"):
        return _counted(function, _path(inner), operator, expected)
    return _path(inner), _on_text(operator, expected)


def _compared(left: str, operator: str, written: str) -> tuple[str, _Matchers]:
    """Inside JSONata, values keep their types."""
    if _CALL.fullmatch(left):
        return _on_result(left, "==" if operator == "=" else operator, as_in_javascript(_value(written)))
    return _path(left), [{_ON_NUMBERS[operator]: _value(written)}]


def _counted(function: str, path: str, operator: str, expected: str) -> tuple[str, _Matchers]:
    if operator not in _ON_NUMBERS:
        raise _beyond_us()
    test = {_ON_NUMBERS[operator]: _number(expected)}
    return (path, [{"length": test}]) if function == "length" else (f"count({path}[*])", [test])


def _on_text(operator: str, expected: str) -> _Matchers:
    if operator in _ORDER:
        return [{_ORDER[operator]: _number(expected)}]
    if operator == "contains":
        # A number has a text too, and `contains` takes none.
        return [{"contains": expected} if re.search(r"[^\d.-]", expected) else {"matches": literal(expected) or "^"}]
    values = _spelled_as(expected)
    if operator == "!=":
        return [{"not_equals": value} for value in (*values, None)]
    return [{"one_of": values} if len(values) > 1 else {"equals": expected}]


def _spelled_as(text: str) -> list[Any]:
    is_typed = re.fullmatch(r"true|false|0|-?[1-9]\d{0,14}|-?(?:0|[1-9]\d{0,14})\.\d*[1-9]", text)
    return [json.loads(text), text] if is_typed else [text]


def _number(text: str) -> float:
    if (number := as_number(text)) is None:
        raise UnsupportedError(
            "it compares with something that is no number, so it fails in Kuma too; write it by hand"
        )
    return int(number) if number == int(number) else number


def _value(written: str) -> Any:
    return written[1:-1] if written[0] in "'`" else json.loads(written)


def _path(query: str, root: str = "lax $") -> str:
    query = query.strip()
    if not re.match(rf"\$[.\[]|\$$|{_NAME}|(?:{_TEXT})\.", query):
        raise _beyond_us()
    rest, path = query[1:] if query[0] == "$" else f".{query}", root
    while rest:
        if not (step := _STEP.match(rest)):
            raise _beyond_us()
        rest = rest[step.end() :]
        if name := step["name"]:
            name = _value(name) if name[0] in "'`\"" else name
            path += f".{name}" if re.fullmatch(r"[A-Za-z_]\w*", name) else f"[{json.dumps(name, ensure_ascii=False)}]"
        elif step["filter"]:
            path += f"[?{_filter(step['filter'])}]"
        elif "[?" in path and path.endswith("]"):
            raise _beyond_us()  # The position among those that passed a filter.
        else:
            path += f"[{int(step['index'])}]"
    return path


def _filter(text: str) -> str:
    return " || ".join(" && ".join(map(_filter_test, _split(part, "and"))) for part in _split(text, "or"))


def _filter_test(text: str) -> str:
    if not (test := re.fullmatch(_TEST, text)):
        raise _beyond_us()
    path, value = _path(test[1], "@"), json.dumps(_value(test[3]), ensure_ascii=False)
    # In JSONata, what is missing is not unequal either.
    return (
        f"{path} && {path} != {value}" if test[2] == "!=" else f"{path} {'==' if test[2] == '=' else test[2]} {value}"
    )
