"""Lists come in pages, by key, so that a row which is added meanwhile moves no other."""

from collections.abc import Sequence
from typing import Annotated, Any, Generic, TypeVar

from pydantic import Field
from sqlalchemy import Column, Select

from pitbird.db.database import AnyRow, Tx
from pitbird.db.views import View
from pitbird.errors import InputError
from pitbird.fields import Model

Item = TypeVar("Item")


class PageRequest(Model):
    """A list's filters are a subclass of this."""

    limit: Annotated[int, Field(ge=1, le=1000)] = 100
    """The most items in a page."""
    after: Annotated[str, Field(max_length=200)] | None = None
    """The `next` of the page before."""


class Page(View, Generic[Item]):
    items: list[Item]
    next: str | None = None
    """Pass it as `after` for the next page. Null on the last."""


def fetch_page(
    tx: Tx, query: Select[*tuple[Any, ...]], key: Column[Any], wanted: PageRequest, *, newest_first: bool = False
) -> tuple[Sequence[AnyRow], str | None]:
    """The rows and the next page's cursor. `key` is a unique column, text or integer, that the query selects."""
    if wanted.after is not None:
        after = _as_key(wanted.after, key)
        query = query.where(key < after if newest_first else key > after)
    rows = tx.all(query.order_by(key.desc() if newest_first else key).limit(wanted.limit + 1))
    page = rows[: wanted.limit]
    return page, str(page[-1]._mapping[key]) if len(rows) > len(page) else None


def _as_key(cursor: str, key: Column[Any]) -> str | int:
    if key.type.python_type is str:
        return cursor
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) <= 18):
        raise InputError("`after` takes the `next` of the page before.", code="invalid")
    return int(cursor)
