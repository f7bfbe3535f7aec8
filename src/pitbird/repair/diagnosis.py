"""Tells the failures that no patch can help, so that they cost no run and no further attempt to sign in."""

import ast
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from pitbird.checks.script.validation import parsed
from pitbird.reasons import Reason, Status
from pitbird.repair.locators import ACTIONS, locators_in, method_of, position_at
from pitbird.repair.meaning import names_a_password
from pitbird.repair.views import Outcome

_APP_FAILED = re.compile(r"answered 5\d\d|; the page is blank")
_ASSERTING = (Reason.OUTCOME, Reason.ASSERTION)
_PROOFS = re.compile(r"to_(?:be|have|contain)_\w+|wait_for_(?:url|selector)|wait_for")


class Explanation(NamedTuple):
    outcome: Outcome
    text: str


PASSES = Explanation("not_needed", "It passes with the elements that it names, so there is nothing to repair.")
OUTAGE = Explanation(
    "outage", "The target failed, and no patch can help that. Once it is back, run this again before a repair."
)
REJECTED = Explanation(
    "credentials",
    "Its password was rejected. Set the right one, or unlock the account. A repair makes no further attempt.",
)
STILL_ASKS = Explanation(
    "credentials", "The sign-in form was still there after it was sent, so check the password. No patch was made."
)
MAYBE_REJECTED = Explanation(
    "credentials",
    "The script failed just after it signed in, so its password may have been rejected, and it was not run again. "
    "If the password is right, repair it with `sign_in_again`.",
)
ASSERTS = Explanation(
    "assertion",
    "What it expects did not happen, and a repair never changes an assertion. If the app is right, edit the check.",
)
NOT_A_LOCATOR = Explanation(
    "no_fix", "It did not fail for want of an element that an action names, and a repair changes nothing else."
)


def explain(reason: Reason, message: str) -> Explanation | None:
    """None for a result that a renamed element may have caused."""
    if reason in (Reason.CREDENTIALS, Reason.ACCOUNT_HELD):
        return REJECTED
    if reason.status is Status.UNKNOWN:
        return Explanation("cannot_tell", f"Its run says nothing of the target: {reason.meaning}. Fix that first.")
    if reason.status is not Status.DOWN:
        return None
    if reason not in (Reason.STEP, *_ASSERTING) or _APP_FAILED.search(message):
        return OUTAGE
    return ASSERTS if reason in _ASSERTING else None


def failed_lines(result: dict[str, Any]) -> list[int]:
    return [test["line"] for test in result.get("script", {}).get("tests", ()) if test["outcome"] == "failed"]


def explain_script(source: str, lines: list[int], *, sign_in_again: bool) -> Explanation | None:
    """A script has no account that could be held, so a doubt about its password is enough."""
    if not sign_in_again and any(follows_a_sign_in(source, line) for line in lines):
        return MAYBE_REJECTED
    return NOT_A_LOCATOR if lines and position_at(locators_in(source), lines[0]) is None else None


def types_a_password(source: str) -> bool:
    return any(map(_is_a_password, ast.walk(parsed(source))))


def follows_a_sign_in(source: str, line: int) -> bool:
    """Whether a password was sent before that line, and nothing since has shown that it was taken."""
    functions = [node for node in ast.walk(parsed(source)) if isinstance(node, ast.FunctionDef)]
    own = [one for one in functions if one.lineno <= line <= (one.end_lineno or 0)]
    helpers = [one for one in functions if one not in own and not one.name.startswith("test")]
    signing_in = {one.name for one in helpers if _ends_unproven(_events(one), set(), begins_so=False)}
    earlier = [node for one in own[-1:] for node in _events(one) if (node.end_lineno or 0) < line]
    return _ends_unproven(earlier, signing_in, begins_so=bool(signing_in))


def _events(function: ast.FunctionDef) -> list[ast.Call | ast.Assert]:
    nodes = [node for node in ast.walk(function) if isinstance(node, ast.Call | ast.Assert)]
    return sorted(nodes, key=lambda node: (node.end_lineno, node.end_col_offset))


def _ends_unproven(events: Iterable[ast.Call | ast.Assert], signing_in: set[str], *, begins_so: bool) -> bool:
    is_unproven, is_typed = begins_so, False
    for node in events:
        method = method_of(node)
        if _is_a_password(node):
            is_unproven, is_typed = False, True
        elif is_typed and ACTIONS.get(method) in ("click", "press"):
            is_unproven, is_typed = True, False
        elif isinstance(node, ast.Assert) or method in ACTIONS or _PROOFS.fullmatch(method):
            is_unproven = False
        elif (method or getattr(node.func, "id", "")) in signing_in:
            is_unproven = True
    return is_unproven


def _is_a_password(node: ast.AST) -> bool:
    return ACTIONS.get(method_of(node)) == "fill" and names_a_password(ast.unparse(node))
