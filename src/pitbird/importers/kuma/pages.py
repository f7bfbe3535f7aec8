"""Kuma's status pages. Each monitor that one shows becomes a component."""

from pitbird.importers.account import Item
from pitbird.importers.draft import Draft, Entry
from pitbird.importers.kuma.monitors import Monitors, name_of
from pitbird.importers.kuma.tables import Row, Tables
from pitbird.importers.naming import Names
from pitbird.schema.status_pages import MOST_COMPONENTS, domain_of

_KNOWN = (
    *("id", "slug", "title", "description", "icon", "published", "password", "created_date", "modified_date"),
    *("theme", "search_engine_index", "show_powered_by", "auto_refresh_interval", "custom_css"),
)


def add(draft: Draft, tables: Tables, monitors: Monitors) -> None:
    for row in tables.rows("status_page"):
        item = draft.item("status_pages", str(row.get("slug") or "status"), str(row.get("id")))
        draft.define(item, _translate, row, tables, monitors)


def _translate(item: Item, row: Row, tables: Tables, monitors: Monitors) -> Entry:
    if row.get("password"):
        item.note("it had a password, so here only members who are signed in see it")
    if row.get("icon") not in (None, "", "/icon.svg"):
        item.note("its logo is not copied; name the file under `logo`")
    if any(one.get("pin") and one.get("active") for one in _of_page(tables, "incident", row)):
        item.note("its pinned incident is not copied; post it again")
    has_css = "".join(str(row.get("custom_css") or "").split()) not in ("", "body{}")
    rest = set(tables.set_in("status_page", row)).difference(_KNOWN)
    item.note_left_out(sorted(rest | ({"custom_css"} if has_css else set())))
    return {
        "name": str(row.get("title") or "") or None,
        "description": str(row.get("description") or "").strip() or None,
        "public": row.get("published") == 1 and not row.get("password"),
        "components": _components(item, row, tables, monitors),
        "timezone": tables.setting("serverTimezone") or None,
        "domain": _domain(item, [str(one["domain"]) for one in _of_page(tables, "status_page_cname", row)]),
    }


def _of_page(tables: Tables, table: str, page: Row) -> list[Row]:
    return [row for row in tables.rows(table) if row.get("status_page_id") == page["id"]]


def _in_order(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: row.get("weight") or 0)


def _components(item: Item, page: Row, tables: Tables, monitors: Monitors) -> dict[str, list[str]]:
    """A group that Kuma does not show stays out."""
    groups = _in_order([group for group in _of_page(tables, "group", page) if group.get("public")])
    links = tables.grouped("monitor_group", "group_id")
    shown = [(group, link) for group in groups for link in _in_order(links[group["id"]])]
    shown = [(group, link) for group, link in shown if monitors.ids_of(link["monitor_id"])]
    if any(link.get("send_url") for _, link in shown):
        item.note("its monitors are shown without links")
    components: dict[str, list[str]] = {}
    if len(shown) > MOST_COMPONENTS:
        item.note(f"it has over {MOST_COMPONENTS} monitors, so each of its groups is one component")
        for group, link in shown:
            components.setdefault(group["name"], []).extend(monitors.ids_of(link["monitor_id"]))
        return components
    names = Names(" ")
    for group, link in shown:
        name = f"{group['name']} / " * (len(groups) > 1) + name_of(monitors.rows[link["monitor_id"]])
        components[names.take(name)] = monitors.ids_of(link["monitor_id"])
    return components


def _domain(item: Item, domains: list[str]) -> str | None:
    kept = next(filter(_is_domain, domains), None)
    if kept:
        item.note(f"{kept} shows it once you have verified that name and pointed it at pitbird")
    if others := [domain for domain in domains if domain != kept]:
        item.note(f"it is not shown at {', '.join(others)}")
    return kept


def _is_domain(text: str) -> bool:
    try:
        return bool(domain_of(text))
    except ValueError:
        return False
