"""The project's maintenance windows, as far as they touch a page's monitors."""

from collections.abc import Mapping, Sequence

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.monitors.windows import next_span
from pitbird.projects import resources
from pitbird.projects.kinds import Resource, listed
from pitbird.projects.tags import TAG
from pitbird.schema.maintenance import Maintenance
from pitbird.statuspages.views import Window

_ANNOUNCED_FOR_S, _MOST_SHOWN = 30 * 86400, 10


def windows(tx: Tx, scope: Scope, components: Mapping[str, Sequence[Resource]]) -> list[Window]:
    """Of a recurring one, only its present or next time."""
    ids = {name: {monitor.id for monitor in monitors} for name, monitors in components.items()}
    tags = {name: _tags_of(monitors) for name, monitors in components.items()}
    found = []
    for resource in resources.active(tx, scope, "maintenance"):
        window = Maintenance.model_validate(resource.definition)
        its_ids, its_tags = set(window.monitors), set(map(TAG.identify, window.tags))
        touched = [
            name for name in components if ids[name] and (window.all or ids[name] & its_ids or tags[name] & its_tags)
        ]
        if touched and (span := next_span(window, tx.now)) and span.start < tx.now + _ANNOUNCED_FOR_S:
            found.append(Window(start=span.start, end=span.end, active=span.start <= tx.now, components=touched))
    return sorted(found, key=lambda window: (window.start, window.end))[:_MOST_SHOWN]


def _tags_of(monitors: Sequence[Resource]) -> set[str]:
    return {TAG.identify(tag) for monitor in monitors for tag in listed(monitor.definition.get("tags"))}
