"""Chooses what proves that a flow worked: something on its last page that was not there before."""

import re
from collections.abc import Iterator
from typing import get_args

from pitbird.recorder.messages import Sight, Step, View
from pitbird.recorder.recording import Recording

_BEST_FIRST = get_args(Sight.model_fields["kind"].annotation)
_STEADY_PATH = re.compile(r"[a-zA-Z/._~-]+")


def obstacle(recording: Recording, steps: list[Step]) -> str | None:
    """Why nothing on the last page can stand for success."""
    views = recording.last_views
    if not views:
        return "the last page did not load"
    if any(view.is_rejecting for view in views):
        return "the last page says that the password was wrong"
    if views[0].is_error:
        return "the last page is an error page"
    form = next((step.form for step in steps if step.secret == "password"), None)
    if form is not None and any(form in view.forms or view.asks_for_code for view in views):
        return "the last page still asks to sign in"
    return None


def proofs(recording: Recording, steps: list[Step]) -> Iterator[Sight]:
    """The best first: what the last step brought, then what came with signing in, or else with the first step."""
    sights = [sight for view in recording.last_views for sight in view.sights]
    sights += _path_of(recording.last_views[0])
    sights.sort(key=lambda sight: _BEST_FIRST.index(sight.kind))
    passwords = [position for position, step in enumerate(steps) if step.secret == "password"]
    later = steps[passwords[0] :] if passwords else steps
    turning_point = next((step for step in later if step.action in ("click", "press", "goto")), later[-1])
    for step in (steps[-1], turning_point):
        yield from (sight for sight in sights if recording.first_seen[sight.key] > recording.positions[step.id])


def _path_of(view: View) -> list[Sight]:
    address = view.origin + view.path
    return [Sight(kind="path", key=address, condition={"url": address})] if _STEADY_PATH.fullmatch(view.path) else []
