"""From a draft to a manifest that deploys: no link leads to what was left out, and shared values stand once."""

from typing import Any, NamedTuple

from pitbird.egress.policy import AddressPolicy
from pitbird.egress.ranges import judge
from pitbird.egress.urls import is_address
from pitbird.importers.account import Item
from pitbird.importers.draft import MODELS, Draft
from pitbird.importers.pages import fit_page
from pitbird.references import References, names_in
from pitbird.schema.monitors import Monitor
from pitbird.schema.origins import dialled_hosts
from pitbird.schema.unbundling import manifest_of

_IMPLIED = {"notify": [], "fail_after": 2, "recover_after": 1, "timezone": "UTC"}
_PRIVATE_ENDINGS = (".local", ".lan", ".internal", ".home", ".home.arpa", ".localhost", ".svc", ".corp")


class Imported(NamedTuple):
    manifest: dict[str, Any]
    secrets: dict[str, str]
    unset: list[str]
    """The names that the source, too, left to the environment."""
    allow_private: list[str]
    private_names: list[str]
    """They look private. None is looked up."""
    items: list[Item]
    notices: list[str]


def finish(draft: Draft, name: str) -> Imported:
    _drop_dead_links(draft.items)
    for page in (item for item in draft.items if item.section == "status_pages"):
        fit_page(page)
    sections: dict[str, dict[str, Any]] = {section: {} for section in MODELS}
    for item in draft.items:
        item.notes = list(map(draft.secrets.masker.mask, item.notes))
        if item.definition is not None:
            sections[item.section][item.id] = item.definition
    filled_in = [one for key in ("notifications", "monitors") for one in sections[key].values()]
    used = sorted({name for entry in filled_in for name in _variables_of(entry)})
    secrets = {key: draft.secrets.values[key] for key in used if key in draft.secrets.values}
    hosts = dialled_hosts(map(Monitor.model_validate, sections["monitors"].values()), References(secrets, (), None))
    addresses = [
        ["127.0.0.1" if host == "localhost" else host] for host in hosts if host == "localhost" or is_address(host)
    ]
    ranges, never = judge(addresses, AddressPolicy())
    resources: dict[str, dict[str, Any]] = {"variables": {key: {} for key in used}} | sections
    manifest = manifest_of(
        {"name": name, "external": {}, "resources": {key: one for key, one in resources.items() if one}}
    )
    _drop_what_is_implied(manifest)
    unset = [key for key in used if key not in secrets]
    private = [host for host in hosts if _looks_private(host)]
    return Imported(manifest, secrets, unset, ranges, private, draft.items, [*draft.notices, *never])


def _variables_of(entry: dict[str, Any]) -> set[str]:
    saved = {name for step in entry.get("steps", ()) for name in step.get("save", ())}
    return names_in([value for key, value in entry.items() if key not in ("name", "tags")]) - saved


def _looks_private(host: str) -> bool:
    return host != "localhost" and not is_address(host) and ("." not in host or host.endswith(_PRIVATE_ENDINGS))


def _drop_dead_links(items: list[Item]) -> None:
    left_out = {(item.section, item.id): item.source for item in items if item.definition is None}

    def living(item: Item, section: str, ids: list[str], loss: str) -> list[str]:
        if dead := [left_out[section, one] for one in ids if (section, one) in left_out]:
            item.note(f"{loss} {', '.join(map(repr, dead))}, which could not be imported")
        return [one for one in ids if (section, one) not in left_out]

    for item in items:
        if not (entry := item.definition):
            continue
        if "notify" in entry:
            entry["notify"] = living(item, "notifications", entry["notify"], "does not notify")
        for key, loss in (("depends_on", "does not depend on"), ("monitors", "does not cover")):
            if key in entry and not (kept := living(item, "monitors", entry[key], loss)):
                del entry[key]
            elif key in entry:
                entry[key] = kept
        if "components" in entry:
            shown = {name: living(item, "monitors", ids, "does not show") for name, ids in entry["components"].items()}
            entry["components"] = {name: ids for name, ids in shown.items() if ids}
        if item.section == "maintenance" and not entry.keys() & {"monitors", "tags", "all"}:
            item.definition = None


def _drop_what_is_implied(manifest: dict[str, Any]) -> None:
    defaults = manifest.get("defaults", {})
    for key, implied in _IMPLIED.items():
        if defaults.get(key, implied) == implied:
            for entry in (defaults, *manifest.get("monitors", {}).values()):
                if entry.get(key) == implied:
                    del entry[key]
    if not defaults:
        manifest.pop("defaults", None)
