"""One change to many monitors, made to all of them or to none."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.db.views import View
from pitbird.errors import NotFoundError
from pitbird.fields import Model
from pitbird.monitors.kind import MONITOR
from pitbird.projects import resources
from pitbird.projects.changes import Change, apply
from pitbird.projects.kinds import listed
from pitbird.schema.tags import tag_id

_NEEDS = {"add_tag": "tag", "remove_tag": "tag", "add_channel": "channel"}

_Word = Annotated[str, Field(min_length=1, max_length=200)]


class BulkChange(Model):
    ids: Annotated[list[_Word], Field(min_length=1, max_length=1000)]
    action: Literal["pause", "resume", "add_tag", "remove_tag", "add_channel", "delete"]
    tag: _Word | None = None
    """For `add_tag` and `remove_tag`."""
    channel: _Word | None = None
    """For `add_channel`: the id of a notification channel."""

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        if (needed := _NEEDS.get(self.action)) and not (getattr(self, needed) or "").strip():
            raise ValueError(f"needs a {needed}")
        return self


class BulkOutcome(View):
    changed: list[str]
    """The ids of those that were not so already."""


def change_many(tx: Tx, scope: Scope, wanted: BulkChange) -> BulkOutcome:
    scope.require("monitor:delete" if wanted.action == "delete" else "monitor:update")
    found, changes = resources.find(tx, scope, MONITOR.name, wanted.ids), []
    for monitor_id in dict.fromkeys(wanted.ids):
        monitor = found.get(monitor_id)
        if not monitor or monitor.archived_at:
            raise NotFoundError(MONITOR.name, monitor_id)
        if (after := _changed(monitor.definition, wanted)) != monitor.definition:
            changes.append(Change(MONITOR, monitor_id, after))
    apply(tx, scope, changes)
    return BulkOutcome(changed=[change.id for change in changes])


def _changed(definition: dict[str, Any], wanted: BulkChange) -> dict[str, Any] | None:
    tags, channels, tag = listed(definition.get("tags")), listed(definition.get("notify")), (wanted.tag or "").strip()
    other_tags = [one for one in tags if tag_id(one) != tag_id(tag)]
    match wanted.action:
        case "delete":
            return None
        case "pause" | "resume":
            return _with(definition, "paused", wanted.action == "pause")
        case "add_tag" if other_tags == tags:
            return _with(definition, "tags", [*tags, tag])
        case "remove_tag" if other_tags != tags:
            return _with(definition, "tags", other_tags)
        case "add_channel" if wanted.channel not in channels:
            return _with(definition, "notify", [*channels, wanted.channel])
    return definition


def _with(definition: dict[str, Any], key: str, value: object) -> dict[str, Any]:
    return definition | {key: value} if value else {name: kept for name, kept in definition.items() if name != key}
