"""blackbox_exporter's modules, with the targets that Prometheus gives it."""

from pathlib import Path

from pitbird.errors import InputError
from pitbird.importers.account import Item, UnsupportedError
from pitbird.importers.blackbox.files import Files
from pitbird.importers.blackbox.finding import Configuration
from pitbird.importers.blackbox.monitors import monitor_of
from pitbird.importers.blackbox.targets import Discovery, Gap
from pitbird.importers.draft import Draft, Entry

_FOR_ALL = (
    "Alert rules and receivers stay in Prometheus, so the monitors notify nobody yet. Scrape pitbird's /metrics with "
    "`honor_labels: true`, and the rules go on working.",
    "pitbird calls a certificate near its end and a redirect to another host `degraded`, which is still probe_success "
    "1. It tries a failure again after 5s, follows 20 redirects, and sends headers to the URL's own origin only.",
    "`preferred_ip_protocol: ip4` became IPv4 only, and the default of ip6 with a fallback any address that answers.",
)


def read(draft: Draft, path: Path, prometheus: Path) -> list[Path]:
    draft.secrets.hides_uuids = False  # It is in the label `instance`, by which dashboards and rules know a target.
    modules, scraping = Configuration(path).modules(), Configuration(prometheus)
    files, discovery = Files(draft.secrets, path.parent), Discovery(scraping)
    if not (found := list(discovery.targets())):
        raise InputError(f"{prometheus} has no target with `metrics_path: /probe`, and no Probe.", code="invalid_file")
    used, exporters = set(), set()
    for target in found:
        if isinstance(target, Gap):
            draft.define(draft.item("monitors", target.source), _refuse, target.why)
            continue
        item = draft.item("monitors", target.shown, target.module)
        item.source += f" ({target.job}, {target.module})"
        draft.define(item, monitor_of, target, modules, files)
        used.add(target.module)
        exporters.add(target.exporter)
    draft.notices += [*_FOR_ALL, *discovery.notices]
    if unused := [name for name in modules if name not in used]:
        draft.notices.append(f"No target that was read uses these modules: {', '.join(unused)}.")
    if exporters - {min(exporters, default="")}:
        draft.notices.append(f"{len(exporters)} exporters probed, and now the server does. See `locations` for more.")
    return [path, prometheus, *discovery.read, *files.read]


def _refuse(item: Item, why: str) -> Entry:
    raise UnsupportedError(why)
