"""Cuts a status page to what a server takes, since one that is too large would stop the whole deploy."""

from pitbird.importers.account import Item
from pitbird.importers.naming import Names
from pitbird.schema.status_pages import LONGEST_DESCRIPTION, LONGEST_NAME, MOST_COMPONENTS, MOST_MONITORS

_ROOM_FOR_A_NUMBER = 10


def fit_page(item: Item) -> None:
    page = item.definition or {}
    for key, longest in (("name", LONGEST_NAME), ("description", LONGEST_DESCRIPTION)):
        if len(page.get(key, "")) > longest:
            item.note(f"its {key} is cut at {longest:,} characters")
            page[key] = page[key][:longest]
    components = list(page.get("components", {}).items())
    if len(components) > MOST_COMPONENTS:
        item.note(f"a page has {MOST_COMPONENTS} components at most, so the last stands for all the others")
        others = dict.fromkeys(key for _, ids in components[MOST_COMPONENTS - 1 :] for key in ids)
        components[MOST_COMPONENTS - 1 :] = [("Others", list(others))]
    fitted, names, room = {}, Names(" "), MOST_MONITORS
    for name, ids in components:
        if len(ids) > room:
            item.note(f"it shows only its first {MOST_MONITORS:,} monitors; put the others on another page")
        if shown := ids[:room]:
            fitted[names.take(name[: LONGEST_NAME - _ROOM_FOR_A_NUMBER])] = shown
            room -= len(shown)
    if fitted:
        page["components"] = fitted
