"""Why a step got nowhere, in our own words and the author's, never the page's."""

from pitbird.browser.traffic import Traffic
from pitbird.browser.views import Match, View
from pitbird.checks.flow.plan import Step
from pitbird.checks.flow.seeing import evidence, in_its_place
from pitbird.drift.roles import noun_for
from pitbird.drift.trace import Trace
from pitbird.reasons import Failure, Reason


def page_fault(traffic: Traffic, *, from_status: int = 400) -> Failure | None:
    if traffic.unreachable:
        return traffic.unreachable
    if traffic.page and (traffic.page.status or 0) >= from_status:
        if traffic.page.status == 407:
            return Failure(Reason.PROXY, "the proxy refused us with 407")
        return Failure(Reason.STATUS, f"the page from {traffic.page.host} {traffic.page.answer}")
    return None


def silent_host(traffic: Traffic) -> str | None:
    return next((one.host for one in traffic.pending() if one.is_page and one.status is None), None)


def ours_if_withheld(failure: Failure, traffic: Traffic) -> Failure:
    """A page that we kept from a script or its data may fail for that alone, unless its server failed as well."""
    if not traffic.withheld or failure.reason not in (Reason.STEP, Reason.OUTCOME):
        return failure
    if any(one.is_own and (one.status or 0) >= 500 for one in traffic.since_action):
        return failure
    return Failure(traffic.withheld.reason, f"{failure.message}; the page was kept from {traffic.withheld.message}")


def dead_end(step: Step, view: View, traffic: Traffic, baseline: Trace | None, *, still_asks: bool) -> Failure:
    causes = [_what_is_missing(step, view, baseline), traffic.broken_script(), traffic.failed_call()]
    if view.is_blank and view.is_whole:
        causes.insert(1, "the page is blank")
    if not view.is_whole:
        causes.append("the page has not finished loading")
    if still_asks:
        causes.append("the sign-in form is still there")
    return Failure(Reason.STEP if step.number else Reason.OUTCOME, "; ".join(filter(None, causes)))


def _what_is_missing(step: Step, view: View, baseline: Trace | None) -> str | None:
    if not step.query:
        missing = [sign.words for sign in step.signs if not evidence(sign, view)]
        return f"expected {' and '.join(missing)}, which did not happen" if missing else None
    matches = view.matches(step.query)
    if len(matches) > 1:
        return f"{len(matches)} elements match; choose one with `nth`, or name it more exactly"
    if matches and not matches[0].is_enabled:
        return "it is disabled, or behind a dialog"
    if matches:
        return "it has no such option" if step.action == "select" else "something covers it, or it keeps moving"
    return "no such element is visible" + _suggestion(step, view, baseline)


def _suggestion(step: Step, view: View, baseline: Trace | None) -> str:
    if candidate := in_its_place(step, view, baseline):
        return f"; {_position(candidate)} is in its place, with another name. If that is the one, update the step"
    role = step.query.target.get("role") if step.query else None
    alike = [match for match in view.candidates() if match.role == role]
    return f"; the page's only {role} has another name" if len(alike) == 1 else ""


def _position(match: Match) -> str:
    return (
        "the form's only submit button"
        if match.is_only_submit
        else f"{noun_for(match.role)} {match.position} of its kind"
    )
