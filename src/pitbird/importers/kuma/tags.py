"""Kuma's tags, whose value on a monitor becomes a part of the tag."""

import re
from typing import Any

from pitbird.importers.account import Item
from pitbird.importers.draft import Draft, Entry
from pitbird.importers.kuma.tables import Row, Tables
from pitbird.schema.tags import tag_id
from pitbird.units import unprintables_as_spaces

_LONGEST = 100


def new_tag(draft: Draft, text: str, tiebreak: Any) -> Item:
    """Its id is one that a server takes."""
    fitting = unprintables_as_spaces(tag_id(text))
    item = draft.item("tags", fitting[:_LONGEST].lstrip(" ."), str(tiebreak))
    item.source = text
    return item


def add(draft: Draft, tables: Tables) -> dict[Any, list[str]]:
    """The tags of each monitor, by Kuma's id for it."""
    uses, tags_of = tables.grouped("monitor_tag", "tag_id"), dict[Any, list[str]]()
    made: dict[str, Item] = {}
    for tag in tables.rows("tag"):
        for use in uses.get(tag.get("id")) or [{}]:
            text = ":".join(str(part).strip() for part in (tag.get("name"), use.get("value")) if part)
            if not (item := made.get(tag_id(text))):
                item = made[tag_id(text)] = new_tag(draft, text, tag.get("id"))
                draft.define(item, _translate, tag)
            tags_of.setdefault(use.get("monitor_id"), []).append(item.id)
    return tags_of


def _translate(item: Item, tag: Row) -> Entry:
    color = str(tag.get("color") or "")
    is_valid = re.fullmatch("#(?:[0-9a-fA-F]{3}){1,2}", color)
    if color and not is_valid:
        item.note("its colour is not one such as #2563eb, so pitbird picks one")
    return {"name": item.source[:200] if item.source not in ("", item.id) else None, "color": is_valid and color}
