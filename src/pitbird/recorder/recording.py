"""Everything that was reported, and the steps that a person would write for it."""

from dataclasses import dataclass, field

from pitbird.recorder.messages import Step, TargetData, View

_ENTRIES = ("fill", "totp", "select", "check")


@dataclass
class Recording:
    url: str
    steps: dict[str, Step] = field(default_factory=dict)
    """By id, in the order in which they began."""
    first_seen: dict[str, int] = field(default_factory=dict)
    """For each sight's key, how many steps had begun when it first showed."""
    positions: dict[str, int] = field(default_factory=dict)
    """For each step's id, how many had begun before it."""
    unambiguous: dict[str, list[TargetData]] = field(default_factory=dict)
    """For a step on a page with several frames, its targets that name nothing in the others."""
    last_views: list[View] = field(default_factory=list)
    """The page that it ended on, then that page's frames."""
    has_upload: bool = False

    def add(self, step: Step) -> None:
        step.id = step.id or str(len(self.positions))
        self.positions.setdefault(step.id, len(self.positions))
        self.steps[step.id] = step

    def see(self, view: View) -> None:
        for key in (view.origin + view.path, *(sight.key for sight in view.sights)):
            self.first_seen.setdefault(key, len(self.positions))


def merged(steps: list[Step]) -> list[Step]:
    """One step for a field, however often the person went back to it before moving on."""
    kept: list[Step] = []
    for step in steps:
        earlier = _superseded_by(step, kept)
        if earlier is None:
            kept.append(step)
        else:
            kept[earlier] = step
    return kept


def _superseded_by(step: Step, kept: list[Step]) -> int | None:
    if step.action not in _ENTRIES:
        return None
    for position in reversed(range(len(kept))):
        earlier, is_last = kept[position], position == len(kept) - 1
        if earlier.is_on_the_element_of(step) and (
            earlier.action in _ENTRIES or (is_last and earlier.action == "click")
        ):
            return position
        # A choice may have shown the fields that follow it, so only typing moves up past other steps.
        if earlier.action not in _ENTRIES or step.action not in ("fill", "totp"):
            break
    return None


def without_failed_attempts(steps: list[Step]) -> list[Step]:
    """A form that asked for its secret again did not take the first. Replaying that could lock the account."""
    for submit, step in enumerate(steps):
        before, after = _entries_at_start(steps[:submit][::-1]), _entries_at_start(steps[submit + 1 :])
        if step.action in ("click", "press") and any(_repeats(one, other) for one in after for other in before):
            still_needed = [one for one in before[::-1] if not any(one.is_named_like(other) for other in after)]
            return without_failed_attempts(steps[: submit - len(before)] + still_needed + steps[submit + 1 :])
    return steps


def _entries_at_start(steps: list[Step]) -> list[Step]:
    return steps[: next((position for position, step in enumerate(steps) if step.action not in _ENTRIES), len(steps))]


def _repeats(step: Step, earlier: Step) -> bool:
    is_the_same_secret = step.secret in ("password", "code") and step.secret == earlier.secret
    return is_the_same_secret and step.form == earlier.form and step.is_named_like(earlier)
