"""The manifest that an importer builds, entry by entry."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from pitbird.fields import Model
from pitbird.importers.account import Item, UnsupportedError
from pitbird.importers.naming import Names, slug
from pitbird.importers.secrets import Secrets
from pitbird.notify.channels import Channel
from pitbird.references import misspelled_reference
from pitbird.schema.document import spelled
from pitbird.schema.maintenance import Maintenance
from pitbird.schema.monitors import Monitor
from pitbird.schema.plain import plain
from pitbird.schema.status_pages import StatusPage
from pitbird.schema.tags import Tag, tag_id
from pitbird.schema.validation import mistakes_in

Entry = dict[str, Any]

MODELS: dict[str, type[Model]] = {
    "tags": Tag,
    "notifications": Channel,
    "monitors": Monitor,
    "maintenance": Maintenance,
    "status_pages": StatusPage,
}
_FILLED_IN = ("notifications", "monitors")
_ONLY_SHOWN = ("name", "tags")
# What a source's entry raises when it lacks a key, or has a list where a text belongs.
ODD = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError)


class Draft:
    def __init__(self) -> None:
        self.items: list[Item] = []
        self.notices: list[str] = []
        """What concerns no one entry."""
        self.secrets = Secrets()
        self._ids: dict[str, Names] = defaultdict(lambda: Names("-"))

    def item(self, section: str, source: str, tiebreak: str = "") -> Item:
        """It counts as unsupported until it is defined. Twins are told apart by `tiebreak`, such as the source's id."""
        source = self.secrets.as_name(source)
        wanted = tag_id(source) if section == "tags" else slug(source)
        known_as = self._ids[section].take(wanted or "unnamed", slug(tiebreak))
        self.items.append(Item(section, source, known_as, was_monitor=section == "monitors"))
        return self.items[-1]

    def define(self, item: Item, translate: Callable[..., Entry], *arguments: Any) -> None:
        """`translate` is given the item and the arguments. Whatever is wrong with one entry stops no other."""
        with self._for_one(item):
            written = self._as_written(item, translate(item, *arguments))
            model = MODELS[item.section]
            try:
                entry = plain(model.model_validate(written))
            except ValidationError as error:
                mistakes = (f"{spelled(place) or 'it'}: {text}" for place, text in mistakes_in(written, model, error))
                raise UnsupportedError(f"pitbird would refuse it ({'; '.join(mistakes)}); write it by hand") from None
            item.definition = self.secrets.taken_out_of(item.id, entry) if item.section in _FILLED_IN else entry

    @contextmanager
    def _for_one(self, item: Item) -> Iterator[None]:
        try:
            yield
        except UnsupportedError as error:
            item.notes = [str(error)]
        except ODD as error:
            # Its own text may quote a secret.
            item.notes = [f"its settings could not be read ({type(error).__name__}); write it by hand"]
        item.notes = list(map(self.secrets.shown, item.notes))

    def _as_written(self, item: Item, entry: Entry) -> Entry:
        entry = {key: value for key, value in entry.items() if value is not None}
        if item.section not in _FILLED_IN:
            return entry
        if entry.get("name") == item.id:
            del entry["name"]
        shown = {key: entry[key] for key in _ONLY_SHOWN if key in entry}
        if "name" in shown:
            shown["name"] = self._label(shown["name"])
        if "tags" in shown:
            shown["tags"] = list(map(self._label, shown["tags"]))
        return dict(self.secrets.with_references(entry) | shown)

    def _label(self, text: str) -> str:
        """A manifest is refused for a stray `${`, even where nothing is filled in."""
        shown = self.secrets.as_name(text)
        return shown.replace("${", "$${") if misspelled_reference(shown) else shown
