"""Puts facts in words. An id comes from what identifies the record, so it stays when the record grows."""

from collections.abc import Mapping
from hashlib import sha256
from urllib.parse import quote

from pitbird.incidents.health import Service
from pitbird.reasons import Reason, Status
from pitbird.triage.facts import Alarm, Deploy, Edit, Facts, Failure, Signal, Watched, Window
from pitbird.triage.views import Evidence, EvidenceKind
from pitbird.units import counted, joined, short_release, span

_PAGES = {"monitor": "/monitors", "variable": "/settings/variables"}
_LONGEST = 700
_QUOTE_NO_ANSWER = {
    *(Reason.STATUS, Reason.SLOW, Reason.TIMEOUT, Reason.MISSED, Reason.NO_REPLY, Reason.PACKET_LOSS),
    *(Reason.DNS, Reason.RESOLVER, Reason.CONNECT, Reason.TLS, Reason.CERTIFICATE, Reason.CERT_EXPIRING),
}


def of_incident(facts: Facts) -> Evidence:
    lasted = span((facts.resolved or facts.now) - facts.started)
    course = f"was resolved after {lasted}" if facts.resolved else f"has been open for {lasted}"
    text = f"The incident “{facts.title}” {course}."
    return _item("incident", facts.incident, facts.started, text, _page("/incidents", facts.incident))


def of_service(service: Service) -> Evidence:
    owners = f"is owned by {joined(service.owners)}" if service.owners else "has no owner on record"
    return _item("service", service.id, None, f"The service {service.name} {owners}.", _page("/services", service.id))


def of_alarm(alarm: Alarm) -> Evidence:
    item = _item("alert", alarm.id, alarm.at, f"{alarm.name}: {alarm.message}", _page("/alerts", alarm.id))
    # A job's message is that of its tests.
    return _told_as(item, f"The job {alarm.name} has an alert.") if alarm.subject_kind == "job" else item


def of_failure(monitor: Watched, failure: Failure) -> Evidence:
    verb = {Status.DOWN: "failed", Status.UNKNOWN: "could not be checked"}.get(failure.reason.status, "degraded")
    before = "No good result is on record before that."
    if failure.last_good is not None:
        before = f"It last worked {_gap(failure.began - failure.last_good)} earlier."
    after = f" It recovered after {_gap(failure.ended - failure.began)}." if failure.ended else ""
    text, bare = (
        f"{monitor.name} {verb}: {how.rstrip('.')}. {before}{after}"
        for how in (failure.message, failure.reason.meaning)
    )
    item = _about(monitor, "failure", failure.began, text, f"{failure.began:.3f}")
    return _told_as(item, bare) if _may_quote_a_page(monitor, failure) and not monitor.page_to_model else item


def of_working(monitor: Watched) -> Evidence:
    return _about(monitor, "working", monitor.works_at, f"{monitor.name} works, and did when the incident began.")


def of_dependency(monitor: Watched, needed: Watched, services: Mapping[str, Service]) -> Evidence:
    pairs = ((services[ours], services[theirs]) for ours in monitor.services for theirs in needed.services)
    text = f"Declared dependencies lead from {monitor.name} to {needed.name}, through others."
    if needed.id in monitor.depends_on:
        text = f"{monitor.name} depends on {needed.name}."
    elif pair := next(((ours.name, theirs.name) for ours, theirs in pairs if theirs.id in ours.depends_on), None):
        text = f"The service {pair[0]} ({monitor.name}) depends on the service {pair[1]} ({needed.name})."
    return _about(monitor, "dependency", None, text, needed.id)


def of_locations(monitor: Watched) -> Evidence:
    working = (
        f"works from {joined(monitor.working_at)}" if monitor.working_at else "is not known to work from any other"
    )
    text = f"{monitor.name} fails from {joined(monitor.failing_at)}, and {working}."
    return _about(monitor, "locations", None, text)


def of_timings(monitor: Watched, failure: Failure) -> Evidence:
    phases = (f"{name} {was * 1000:.0f} to {now * 1000:.0f} ms" for name, (was, now) in failure.timings.items())
    text = f"Medians of {monitor.name}, from before the failure to during it: {', '.join(phases)}."
    return _about(monitor, "timing", failure.began, text, f"{failure.began:.3f}")


def of_recurrence(monitor: Watched, failure: Failure) -> Evidence:
    text = f"{monitor.name} had {counted(failure.earlier, 'outage')} in the week before this one."
    return _about(monitor, "recurrence", None, text, f"{failure.began:.3f}")


def title_of(deploy: Deploy) -> str:
    return f"{short_release(deploy.release)} to {deploy.name}" if deploy.release else deploy.name


def of_deploy(deploy: Deploy, url: str | None = None) -> Evidence:
    did = "ran" if deploy.is_exact else "began to watch"
    outcome = f"Its outcome was {deploy.outcome.replace('_', ' ')}." if deploy.outcome else "It has no outcome yet."
    text = f"A {deploy.kind} {did} the deploy of {title_of(deploy)}{f' at {url}' if url else ''}. {outcome}"
    return _item("deploy", deploy.id, deploy.at, text, _page("/deploys", deploy.id))


def of_rollback(deploy: Deploy) -> Evidence:
    text = f"The deploy of {title_of(deploy)} was rolled back."
    return _item("rollback", deploy.id, deploy.rolled_back, text, _page("/deploys", deploy.id))


def of_edit(edit: Edit) -> Evidence:
    what = "created" if edit.is_new else f"edited ({joined(edit.fields)})" if edit.fields else "edited"
    users = "" if edit.kind == "monitor" else f" It is used by {joined(edit.monitors)}."
    link = _page(_PAGES[edit.kind], edit.id) if edit.kind in _PAGES else _page("/monitors", edit.monitors[0])
    text = f"The {edit.kind.replace('_', ' ')} {edit.id} was {what}.{users}"
    return _item("edit", f"{edit.kind} {edit.id} {edit.at:.3f}", edit.at, text, link)


def of_window(window: Window, monitor: Watched) -> Evidence:
    text = f"The maintenance window {window.name} ended for {monitor.name}."
    return _about(monitor, "maintenance", window.ended, text, f"{window.ended:.3f}")


def of_signal(signal: Signal, incident: str) -> Evidence:
    name = f"{signal.connector}/{signal.query}{signal.series}"
    if signal.since is None:
        text = f"{name} showed nothing unusual, at about {signal.value:.4g}."
    else:
        course = "was" if signal.before is None else f"went from {signal.before:.4g} to"
        text = f"{name} {course} {signal.value:.4g}" + (f", which is {signal.limit}." if signal.limit else ".")
    return _item("metric", f"{incident} {name}", signal.since, text, _page("/incidents", incident))


def _may_quote_a_page(monitor: Watched, failure: Failure) -> bool:
    """A flow's message never does, and a script's always may. Locations that fail in different ways each add theirs."""
    if monitor.type in ("flow", "script"):
        return monitor.type == "script"
    return failure.reason not in _QUOTE_NO_ANSWER or "; at " in failure.message


def _told_as(item: Evidence, text: str) -> Evidence:
    return item.model_copy(update={"for_a_model": _one_line(text)})


def _one_line(text: str) -> str:
    return " ".join(text.split())[:_LONGEST]


def _gap(seconds: float) -> str:
    return span(max(seconds, 1))


def _page(section: str, id: str) -> str:
    return f"{section}/{quote(id, safe='')}"


def _about(monitor: Watched, kind: EvidenceKind, at: float | None, text: str, key: str = "") -> Evidence:
    return _item(kind, f"{monitor.id} {key}", at, text, _page("/monitors", monitor.id))


def _item(kind: EvidenceKind, key: str, at: float | None, text: str, link: str) -> Evidence:
    digest = sha256(f"{kind} {key}".encode(errors="replace")).hexdigest()[:8]
    text = _one_line(text)
    return Evidence(id=f"ev_{digest}", kind=kind, at=at, text=text, link=link, for_a_model=text)
