"""The probes that Prometheus would ask for, each with the labels that its series would have."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

from pitbird.errors import InputError
from pitbird.importers.account import UnsupportedError
from pitbird.importers.blackbox import operator
from pitbird.importers.blackbox.durations import seconds_in
from pitbird.importers.blackbox.files import files_named
from pitbird.importers.blackbox.finding import Configuration, Map
from pitbird.importers.blackbox.relabelling import Labels, relabelled
from pitbird.importers.documents import parsed
from pitbird.importers.draft import ODD
from pitbird.importers.secrets import masked
from pitbird.units import counted

_NAMES_THE_PATH = re.compile('[/"]probe"')
_PARAMETER = "__param_"
_LIST_THEM = "list its targets in static_configs, and import again"


@dataclass(frozen=True, slots=True)
class Target:
    job: str
    exporter: str
    address: str
    module: str
    parameters: dict[str, str]
    """Besides `target` and `module`."""
    interval: float
    scrape_timeout: float
    labels: Labels
    notes: list[str]

    @property
    def shown(self) -> str:
        return self.masked(self.address)

    def masked(self, text: str) -> str:
        return masked(text, self.address, hides_uuids=False)


class Gap(NamedTuple):
    """Targets that cannot be known from the files."""

    source: str
    why: str


class Discovery:
    def __init__(self, configuration: Configuration) -> None:
        self.read: list[Path] = []
        self.notices: list[str] = []
        self._configuration = configuration
        self._global: Map = next(filter(None, map(_times_for_all_jobs, configuration.maps)), {})

    def targets(self) -> Iterator[Target | Gap]:
        for one in self._configuration.maps:
            yield from self._in(one)
            for name in one.get("scrape_config_files") or ():
                if not (paths := self._files(str(name))):
                    self.notices.append(f"No file here matches {name}, so any probes in it were not imported.")
                yield from (found for path in paths for job in Configuration(path).maps for found in self._in(job))

    def _in(self, one: Map) -> Iterator[Target | Gap]:
        kind, about = one.get("kind"), one.get("metadata")
        source = f"job {one['job_name']}" if "job_name" in one else f"{kind} {_name_in(about)}"
        try:
            if "job_name" in one or kind == "Probe":
                yield from self._of_job(operator.job_of(one) if kind == "Probe" else one, source)
            elif kind in ("ServiceMonitor", "PodMonitor", "ScrapeConfig") and _NAMES_THE_PATH.search(json.dumps(one)):
                yield Gap(source, f"only jobs and Probes are read; {_LIST_THEM}")
            elif isinstance(chart := one.get("serviceMonitor"), dict) and chart.get("targets"):
                yield Gap("serviceMonitor.targets", f"only jobs and Probes are read; {_LIST_THEM}")
        except UnsupportedError as error:
            yield Gap(source, str(error))
        except ODD as error:
            yield Gap(source, f"its settings could not be read ({type(error).__name__}); {_LIST_THEM}")

    def _of_job(self, job: Map, source: str) -> Iterator[Target | Gap]:
        if not _NAMES_THE_PATH.search(json.dumps(job)):
            return
        seen, dropped = set(), 0
        for group in self._groups(job, source):
            if isinstance(group, Gap):
                yield group
                continue
            if not isinstance(group.get("targets") or [], list):
                raise UnsupportedError("`targets` is not a list; correct it, and import again")
            for address in group.get("targets") or ():
                own = {"__address__": address, **(group.get("labels") or {})}
                labels = relabelled(self._first_labels(job, own), job.get("relabel_configs") or ())
                dropped += labels is None
                if labels and labels.get("__metrics_path__", "").rpartition("/")[2] == "probe":
                    target = _target(job, labels, own)
                    # Prometheus, too, scrapes a target once, however often it is listed.
                    if (same := repr(target)) not in seen:
                        seen.add(same)
                        yield target
        if dropped:
            self.notices.append(f"The relabelling of {source} drops {counted(dropped, 'target')}, as in Prometheus.")

    def _groups(self, job: Map, source: str) -> Iterator[Map | Gap]:
        yield from job.get("static_configs") or ()
        for name in (name for config in job.get("file_sd_configs") or () for name in config["files"]):
            try:
                contents = self._contents(name)
            except InputError as error:
                yield Gap(f"{source}: {name}", error.message)
                continue
            if not contents:
                yield Gap(f"{source}: {name}", "no such file is here; copy it beside Prometheus's, and import again")
            for path, groups in contents.items():
                for group in groups or ():
                    yield group | {"labels": {"__meta_filepath": path} | (group.get("labels") or {})}
        for key in job:
            if key.endswith("_sd_configs") and key != "file_sd_configs" and job[key]:
                yield Gap(f"{source}: {key}", f"pitbird discovers no targets; {_LIST_THEM}")

    def _contents(self, name: str) -> dict[str, Any]:
        """By the path under which Prometheus knows each."""
        folder, texts = Path(name).parent, self._configuration.texts
        inside = {key: text for key, text in texts.items() if fnmatch(key, Path(name).name) and "targets" in text}
        found = {str(folder / key): parsed(Path(key), text) for key, text in inside.items()}
        return found or {str(folder / path.name): parsed(path) for path in self._files(name)}

    def _files(self, name: str) -> list[Path]:
        found = files_named(name, self._configuration.path.parent)
        self.read += found
        return found

    def _first_labels(self, job: Map, own: Map) -> Labels:
        interval = job.get("scrape_interval") or self._global.get("scrape_interval") or "1m"
        of_the_job = {
            "job": job["job_name"],
            "__metrics_path__": job.get("metrics_path") or "/metrics",
            "__scheme__": job.get("scheme") or "http",
            "__scrape_interval__": interval,
            "__scrape_timeout__": job.get("scrape_timeout") or self._global.get("scrape_timeout") or "10s",
        }
        given = of_the_job | _parameters(job) | {name: value for name, value in own.items() if value}
        if not all(isinstance(value, str) for value in given.values()):
            raise UnsupportedError("a target or a label is not a text; correct it, and import again")
        return {name: str(value) for name, value in given.items()}


def _times_for_all_jobs(one: Map) -> Map:
    if "additionalScrapeConfigs" in one:
        return operator.times_of(one)
    shared = one.get("global")
    return shared if isinstance(shared, dict) and shared.keys() & {"scrape_interval", "scrape_timeout"} else {}


def _name_in(metadata: Any) -> Any:
    return metadata.get("name") if isinstance(metadata, dict) else None


def _parameters(job: Map) -> Labels:
    given = {name: values for name, values in (job.get("params") or {}).items() if values}
    if not all(isinstance(values, list) for values in given.values()):
        raise UnsupportedError("each of `params` must be a list; correct it, and import again")
    return {_PARAMETER + name: values[0] for name, values in given.items()}


def _target(job: Map, labels: Labels, own: Map) -> Target:
    of_the_job, exporter, notes = _parameters(job), labels.get("__address__", ""), []
    for name in [name for name, value in of_the_job.items() if own.get(name, value) != value]:
        notes.append(f"its label {name} overrides the job's `params`, which in older Prometheus releases it does not")
    asked = {name.removeprefix(_PARAMETER): value for name, value in (of_the_job | labels).items() if _is_asked(name)}
    shown, rules = _public({"instance": exporter} | labels), job.get("metric_relabel_configs") or []
    if any("__name__" in (rule.get("source_labels") or ()) or rule.get("target_label") == "__name__" for rule in rules):
        notes.append("its metric_relabel_configs go by the metric's name; move those rules to pitbird's scrape job")
    shown = _public(relabelled(shown | {"__name__": "probe_success"}, rules) or shown)
    interval = seconds_in(labels["__scrape_interval__"])
    timeout = min(seconds_in(labels["__scrape_timeout__"]), interval)
    address, module = asked.pop("target", "").strip(), asked.pop("module", "http_2xx")
    return Target(job["job_name"], exporter, address, module, asked, interval, timeout, shown, notes)


def _is_asked(label: str) -> bool:
    return label.startswith(_PARAMETER)


def _public(labels: Labels) -> Labels:
    return {name: str(value) for name, value in labels.items() if not name.startswith("__")}
