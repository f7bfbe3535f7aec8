"""Views as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from typing import Any, get_args

from pitbird.db.views import View

BYTE_ORDER_MARK = "\ufeff"
"""Without it, Excel does not read a file as UTF-8."""

# Also after a semicolon, tab or line break, where a spreadsheet with another separator starts a cell.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[ "\ufeff\xa0]*[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=\s)""")

Column = tuple[str, ...]
"""The path to a value in a view's JSON."""


def columns_of(view: type[View], without: Iterable[str] = ()) -> list[Column]:
    return list(_paths(view, set(without)))


def header(columns: list[Column]) -> str:
    return BYTE_ORDER_MARK + _written([["_".join(column) for column in columns]])


def lines(columns: list[Column], rows: Iterable[dict[str, Any]]) -> str:
    return _written([_cell(row, column) for column in columns] for row in rows)


def _paths(view: type[View], without: set[str]) -> Iterator[Column]:
    for name, field in view.model_fields.items():
        if name not in without:
            types = (field.annotation, *get_args(field.annotation))
            inner = next((kind for kind in types if isinstance(kind, type) and issubclass(kind, View)), None)
            for rest in _paths(inner, set()) if inner else [()]:
                yield (field.serialization_alias or name, *rest)


def _cell(value: Any, column: Column) -> Any:
    for name in column:
        value = value and value[name]
    if isinstance(value, list):
        value = " ".join(value)
    return _FORMULA.sub("'", value) if isinstance(value, str) else value


def _written(rows: Iterable[list[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()
