"""Uptime Kuma: its SQLite database, or the JSON backup of 1.x."""

from pathlib import Path

from pitbird.importers.draft import Draft
from pitbird.importers.kuma import channels, maintenance, pages
from pitbird.importers.kuma.files import load
from pitbird.importers.kuma.monitors import Monitors
from pitbird.importers.kuma.tables import Tables
from pitbird.units import counted

_FOR_ALL = (
    "Unlike in Kuma, a monitor is `degraded` when its certificate has under 14 days left or its redirects end on "
    "another host. Retries come 5 s apart, so an outage is confirmed sooner; raise `fail_after` to wait longer. "
    "History is not imported."
)
_FOR_PUSHES = (
    "Push URLs work once their host name leads to pitbird. Retries became the grace for a late push, and "
    "`status=down` alerts at once."
)


def read(draft: Draft, path: Path) -> list[Path]:
    tables = load(path)
    monitors = Monitors(draft, tables, channels.add(draft, tables))
    monitors.add()
    maintenance.add(draft, tables, monitors)
    pages.add(draft, tables, monitors)
    draft.notices += [*tables.notices, *_notices(tables)]
    return tables.files


def _notices(tables: Tables) -> list[str]:
    notices, monitors = [_FOR_ALL], tables.rows("monitor")
    if any(monitor.get("type") == "push" for monitor in monitors):
        notices.append(_FOR_PUSHES)
    if count := sum(bool(monitor.get("domain_expiry_notification")) for monitor in monitors):
        notices.append(f"Kuma warns of the domain's expiry for {counted(count, 'monitor')}. pitbird does not.")
    if (days := tables.setting("tlsExpiryNotifyDays")) not in (None, [], [7, 14, 21]):
        notices.append(f"Kuma warns of certificates at {days} days. For a limit of your own, use expect.cert_days.")
    return notices
