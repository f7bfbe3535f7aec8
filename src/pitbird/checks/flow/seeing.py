"""What one view says about a step: whether its signs hold, and which element it means."""

from pitbird.browser.views import Match, View
from pitbird.checks.flow.plan import Sign, Step
from pitbird.drift.trace import Trace, Visit, digest

_FIELD_ACTIONS = ("fill", "totp", "select", "check", "press")


def evidence(sign: Sign, view: View) -> frozenset[str]:
    """What makes the sign hold; empty if it does not."""
    if sign.query:
        found = frozenset(f"{match.role} {match.name}" for match in view.matches(sign.query))
    else:
        found = frozenset(address for address in view.addresses if sign.is_at(address))
    if sign.absent:
        return frozenset({"absent"} if view.is_whole and not found else ())
    return found


def is_named_in_full(sign: Sign, view: View) -> bool:
    """Whether an element is just what the sign says, and not a sentence that has its words in it."""
    if not sign.query or sign.absent:
        return False
    target, matches = sign.query.target, view.matches(sign.query)
    return any(target["exact"] or _letters(match.name) == _letters(target.get("text", "")) for match in matches)


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))


def is_offered(group: Step, view: View) -> bool:
    """Whether an optional group's first element is there. One that we have just used belongs to the page before."""
    first = group.group[0]
    if first.group:
        return is_offered(first, view)
    if first.query:
        return any(match.is_enabled and not match.was_used for match in view.matches(first.query))
    return all(evidence(sign, view) for sign in first.signs)


def visit_in(baseline: Trace | None, step: Step) -> Visit | None:
    return next((visit for visit in baseline.visits if visit.number == step.number), None) if baseline else None


def name_digest(name: str) -> str:
    """Numbers are left out: "Inbox (3)" is still the same link tomorrow."""
    return digest(_letters(name) or name)


def in_its_place(step: Step, view: View, baseline: Trace | None) -> Match | None:
    """The one element with the place, role and input type that the step's had, unless it is another step's."""
    visit = visit_in(baseline, step)
    if not baseline or not visit or not (element := visit.element):
        return None
    others = {other.element.name for other in baseline.visits if other.element} - {element.name}
    found = [match for match in view.candidates() if digest(match.place) == element.place]
    return found[0] if len(found) == 1 and name_digest(found[0].name) not in others else None


def may_stand_in(match: Match, step: Step, *, is_signing_in: bool) -> bool:
    """A field may, and a login form's only submit button. Any other button may be "Delete" where "Save" was."""
    if step.is_optional or not match.is_enabled:
        return False
    if match.is_field:
        return step.action in _FIELD_ACTIONS and (step.action == "press" or not match.was_used)
    return step.action == "click" and is_signing_in and match.is_only_submit and match.form_was_typed_into
