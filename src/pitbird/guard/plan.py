"""Everything that a guard will need, made ready at the start, so that nothing proves wrong during an incident."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from pitbird.checks.baselines import baselines_for
from pitbird.checks.engine import prepare
from pitbird.checks.http import Call, Http, call_for
from pitbird.checks.types import Check
from pitbird.client.server import TOKEN_VARIABLE
from pitbird.drift.baselines import Baseline
from pitbird.egress.urls import Url
from pitbird.errors import InputError
from pitbird.guard.judge import Policy
from pitbird.guard.options import DEFAULT_MANIFEST, Options, guard_of, manifest_of
from pitbird.guard.probes import Probed
from pitbird.guard.record import Feed
from pitbird.notify.channels import Channel
from pitbird.references import References, names_in
from pitbird.rollback.adapters import Adapter, open_adapter
from pitbird.rollback.process import Site
from pitbird.rollback.settings import Script
from pitbird.schema.guards import Guard, Metrics
from pitbird.schema.manifest import Manifest
from pitbird.schema.selection import prepare_all, select
from pitbird.schema.variables import local_references
from pitbird.units import unprintables_as_spaces

METRICS = "the metrics"
"""The feed's name, which no check's id can be."""

_LONGEST_TEXT = 400
_SHORTEST_TOKEN = 8
_SECRET_NAME = re.compile(r"auth|token|key|secret|cookie|pass|sig", re.IGNORECASE)
_OWN_VARIABLES = {"PITBIRD_RELEASE", "PITBIRD_ROLLBACK_TO"}


@dataclass(slots=True)
class Plan:
    options: Options
    guard: Guard
    references: References
    name: str
    """For people: the guard's id, or its URL without anything secret."""
    adapter: Adapter = field(init=False)
    site: Site = field(init=False)
    probed: list[Probed] = field(default_factory=list)
    baselines: Mapping[str, Baseline] = field(default_factory=dict)
    """For flows, so that a renamed button is drift here too, and no outage."""
    metrics: Metrics | None = None
    prometheus: Call | None = None
    channels: dict[str, Channel] = field(default_factory=dict)
    rollback_webhook: Channel | None = None
    release: str | None = None
    release_header: str | None = None
    rollback_to: str | None = None
    problems: list[InputError] = field(default_factory=list)
    """What could not be made ready, and so was left out. Only a forced rollback goes on despite any."""

    @property
    def key(self) -> str:
        """The name of its folder. One guard that a variable points at several sites gets a folder for each."""
        urls = [each.check.spec[0] for each in self.probed if each.written.http]
        urls += [self.prometheus[0]] if self.prometheus else []
        where = (urls[0].text if self.options.is_url else urls[0].origin.text) if urls else ""
        label = re.sub(r"[^\w.-]+", "-", self.name.rpartition("://")[2]).strip("-.")[:50]
        return f"{label}-{sha256(f'{self.name} {where}'.encode()).hexdigest()[:8]}"

    @property
    def policy(self) -> Policy:
        guard = self.guard
        return Policy(
            rollback_above=guard.rollback_above,
            latency_above=guard.latency_above,
            tolerate_s=guard.tolerate,
            warmup_s=guard.warmup,
            max_rate=guard.max_rate,
        )

    @property
    def feeds(self) -> tuple[Feed, ...]:
        feeds = [Feed(name=each.name, kind="probes", control=each.control is not None) for each in self.probed]
        if self.metrics:
            feeds.append(Feed(name=METRICS, kind="metrics", control=self.metrics.control is not None))
        return tuple(feeds)

    def clean(self, text: str) -> str:
        """Makes somebody else's text fit for the record: masked, short, and on one line."""
        excerpt = self.references.masker.excerpt(text, _LONGEST_TEXT)
        return unprintables_as_spaces(excerpt)

    def raise_problems(self) -> None:
        if self.problems:
            messages = dict.fromkeys(problem.message for problem in self.problems)
            raise InputError("\n".join(messages), code=self.problems[0].code)

    @contextmanager
    def noting_problems(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.problems.append(error)


def make_plan(options: Options) -> Plan:
    """Raises InputError if there is no way to roll back, with every other problem. Otherwise see `problems`."""
    found = manifest_of(options)
    guard, manifest = guard_of(options, found), found or Manifest()
    references = local_references(manifest.variables, (options.file or DEFAULT_MANIFEST).parent)
    references.masker.add(os.environ.get(TOKEN_VARIABLE, "").strip())
    plan = Plan(options, guard, references, "the URL" if options.is_url else options.target)
    if guard.url:
        with plan.noting_problems():
            _add_url(plan, guard.url, manifest)
    for check_id in dict.fromkeys(guard.checks):
        with plan.noting_problems():
            _add_check(plan, check_id, manifest)
    for part in (_add_baselines, _add_metrics, _add_release):
        with plan.noting_problems():
            part(plan)
    _add_channels(plan, manifest)
    try:
        _add_rollback(plan)
    except InputError as error:
        plan.problems.append(error)
        plan.raise_problems()
    return plan


def _add_url(plan: Plan, http: Http, manifest: Manifest) -> None:
    guard, references = plan.guard, plan.references
    written = Check(http=http, expect=guard.expect)
    check = prepare(plan.name, written, references, manifest.defaults)
    url, request = check.spec
    _hide_typed_secrets(url, request.headers, references)
    control = None
    if isinstance(guard.control, str):
        twin = Check(http=http.model_copy(update={"url": guard.control}), expect=guard.expect)
        control = prepare("The control", twin, references, manifest.defaults)
        _hide_typed_secrets(control.spec[0], (), references)
    shown = plan.clean(url.text.partition("?")[0])
    if plan.options.is_url:
        plan.name = shown
    plan.probed.append(Probed("the URL", written, check, control, request.method in ("GET", "HEAD")))


def _hide_typed_secrets(url: Url, headers: tuple[tuple[str, str], ...], references: References) -> None:
    """On a command line the shell fills a secret in, so no reference marks it."""
    named = [value for name, value in (*headers, *parse_qsl(urlsplit(url.text).query)) if _SECRET_NAME.search(name)]
    for value in (*named, *(value.rpartition(" ")[2] for value in named), *(url.credentials or ())[1:]):
        if len(value) >= _SHORTEST_TOKEN:
            references.masker.add(value)


def _add_check(plan: Plan, check_id: str, manifest: Manifest) -> None:
    control_id = plan.guard.control.get(check_id) if isinstance(plan.guard.control, dict) else None
    written = select(manifest, [check_id, *filter(None, [control_id])])
    for name, each in written.items():
        if each.type == "heartbeat":
            raise InputError(f"A guard cannot probe {name}, which is a heartbeat.")
    ready = {each.id: each for each in prepare_all(manifest, written, plan.references)}
    is_safe = all(each.http and ready[name].spec[1].method in ("GET", "HEAD") for name, each in written.items())
    control = ready[control_id] if control_id else None
    plan.probed.append(Probed(check_id, written[check_id], ready[check_id], control, is_safe))


def _add_baselines(plan: Plan) -> None:
    plan.baselines = baselines_for((each.check for each in plan.probed), plan.references.folder)


def _add_metrics(plan: Plan) -> None:
    if metrics := plan.guard.metrics:
        plan.references.require(names_in(metrics), "`metrics`")
        plan.prometheus = call_for(metrics.prometheus, plan.references, keep_body=True)
        plan.metrics = plan.references.fill(metrics)


def _add_release(plan: Plan) -> None:
    guard, references = plan.guard, plan.references
    if guard.release.header:
        plan.release_header = references.fill_text(guard.release.header).strip()
        if not any(each.written.type in ("http", "steps") for each in plan.probed) and not plan.problems:
            raise InputError("`release.header` needs a URL or an HTTP check, in whose answers to look for it.")
        if not guard.release.equals and not (guard.deploy and guard.baseline):
            raise InputError("A release header alone tells nothing: give --release too, or --deploy with a baseline.")
    if guard.release.equals:
        references.require(names_in(guard.release.equals), "`release`")
        plan.release = str(references.fill(guard.release).equals).strip()
        if not plan.release or not plan.release.isprintable() or plan.release.startswith("-"):
            raise InputError("A release's id is one line of text, and does not start with '-'.")


def _add_channels(plan: Plan, manifest: Manifest) -> None:
    chosen = plan.guard.notify
    for channel_id in (manifest.defaults.notify or manifest.notifications) if chosen is None else chosen:
        with plan.noting_problems():
            if channel_id not in manifest.notifications:
                known = ", ".join(manifest.notifications) or "none"
                raise InputError(f"There is no {channel_id!r:.80} under `notifications`. The manifest has: {known}.")
            plan.channels[channel_id] = _usable(manifest.notifications[channel_id], f"The channel {channel_id}", plan)


def _usable(channel: Channel, user: str, plan: Plan) -> Channel:
    plan.references.require(names_in(channel), user)
    try:
        plan.references.fill(channel)
    except InputError as error:
        raise InputError(f"{user}: {error.message}", code=error.code) from None
    return channel


def _add_rollback(plan: Plan) -> None:
    guard, references = plan.guard, plan.references
    scripts = filter(None, (guard.deploy, guard.rollback.live, guard.rollback.command))
    # A command gets the server's token only by naming it: tools that fail like to print their environment.
    is_withheld = TOKEN_VARIABLE in os.environ and not any(TOKEN_VARIABLE in each.text for each in scripts)
    env = {TOKEN_VARIABLE: ""} if is_withheld else {}
    with plan.noting_problems():
        env |= _environment(guard.deploy, "The deploy command", references)
    env |= _environment(guard.rollback.live, "The `live` command", references)
    env |= _environment(guard.rollback.command, "The rollback command", references)
    references.require(names_in([guard.rollback, guard.rollback_to]), "`rollback`")
    if hook := guard.rollback.webhook:
        try:
            channel = Channel.model_validate({"webhook": hook.model_dump(exclude_none=True)})
        except ValueError:
            raise InputError("The rollback's webhook has a URL, header or secret that cannot be sent.") from None
        plan.rollback_webhook = _usable(channel, "The rollback's webhook", plan)
    plan.rollback_to = guard.rollback_to and str(references.fill_text(guard.rollback_to)).strip()
    plan.site = Site(Path(plan.options.folder), env, references.masker.mask)
    plan.adapter = open_adapter(references.fill(guard.rollback), plan.site)


def _environment(script: Script | None, user: str, references: References) -> dict[str, str]:
    """The shell expands `${NAME}` itself, so a value is never part of a command's text."""
    if script is None:
        return {}
    text = script.text
    own = {
        name for name in names_in(text) if re.search(rf"\b{name}=|\b(?:for|read)\s[^;\n]*?(?<![${{])\b{name}\b", text)
    }
    names = names_in(text) - _OWN_VARIABLES - (own - references.values.keys())
    references.require(names, user)
    return {name: str(references.fill_text(f"${{{name}}}")) for name in names}
