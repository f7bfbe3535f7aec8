"""A recording as a monitor of the manifest."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import count
from typing import Any

from pydantic import ValidationError

from pitbird.checks.flow.model import MOST_STEPS, Target
from pitbird.egress.urls import parse_url
from pitbird.recorder.messages import Step, TargetData
from pitbird.recorder.outcome import obstacle, proofs
from pitbird.recorder.recording import Recording, merged, without_failed_attempts
from pitbird.recorder.secrets import Variables
from pitbird.references import names_in


@dataclass(frozen=True, slots=True)
class Draft:
    id: str
    monitor: dict[str, Any]
    variables: dict[str, str]
    """What each name must be set to."""
    has_outcome: bool
    warnings: list[str]


def draft_of(
    recording: Recording,
    flow_id: str | None = None,
    *,
    ids: Collection[str] = (),
    names: Collection[str] = (),
    insecure: bool = False,
    as_test: bool = False,
) -> Draft | None:
    """None if the person did nothing. `ids` and `names` are those that the manifest uses already."""
    everything = list(recording.steps.values())
    attempted = merged(everything)
    wanted = without_failed_attempts(attempted)
    steps = [step for step in wanted if step.action in ("goto", "press") or _targets_of(step, recording)]
    if not steps:
        return None
    is_login = any(step.secret == "password" and step.value is None for step in steps)
    flow_id = flow_id or _free_id("login" if is_login else "flow", ids)
    variables = Variables(flow_id, names)
    variables.learn(attempted)
    writer = _Writer(recording, variables)
    flow: dict[str, Any] = {"url": variables.address(recording.url)}
    written = [writer.step(step, previous) for step, previous in zip(steps, [None, *steps], strict=False)]
    optional = {"kind": is_login and "login", "origins": writer.origins, "insecure": insecure}
    flow |= {key: value for key, value in optional.items() if value} | {"steps": written}
    reason = obstacle(recording, steps)
    outcome = None if reason else writer.outcome(steps)
    # Without proof the flow must not pass, so it waits for a variable that only a person can set.
    flow["outcomes"] = [outcome or {"text": variables.reference("SUCCESS_TEXT")}]
    remedy = (
        "The test cannot pass until you write one under `outcomes`."
        if as_test
        else "The monitor is paused. Write one under `outcomes` and remove `paused`."
    )
    warnings = {
        "A sign-in attempt that had to be repeated was left out.": len(wanted) < len(attempted),
        "A step was left out, because a flow cannot find its element.": len(steps) < len(wanted),
        "A secret also stood in another value or an address, and is a reference there too.": variables.was_repeated,
        "A file upload was left out: flows cannot upload files.": recording.has_upload,
        f"A flow takes at most {MOST_STEPS} steps. Remove some, or split it.": len(steps) > MOST_STEPS,
        f"No outcome was found that proves success: {reason or 'the last page shows nothing new that will stay'}. "
        + remedy: not outcome,
    }
    schedule = {} if as_test else {"every": "10m", **({} if outcome else {"paused": True})}
    monitor = {**schedule, "flow": flow}
    return Draft(
        flow_id, monitor, variables.meanings, bool(outcome), [text for text, holds in warnings.items() if holds]
    )


def _free_id(stem: str, ids: Collection[str]) -> str:
    return next(one for number in count(1) if (one := stem if number == 1 else f"{stem}-{number}") not in ids)


def _targets_of(step: Step, recording: Recording) -> list[TargetData]:
    return list(filter(_is_valid, recording.unambiguous.get(step.id, step.targets)))


def _is_valid(target: TargetData) -> bool:
    """A page may have made up a role."""
    try:
        return bool(Target.model_validate(target))
    except ValidationError:
        return False


class _Writer:
    def __init__(self, recording: Recording, variables: Variables) -> None:
        self.origins: list[str] = []
        self._recording, self._variables = recording, variables
        self._own_origin = parse_url(recording.url).origin.text

    def step(self, step: Step, previous: Step | None) -> dict[str, Any]:
        if step.action == "goto":
            return {"goto": self._address(step.value or "")}
        targets = sorted(_targets_of(step, self._recording), key=self._holds_secret)
        target = self._spelled(targets[0]) if targets else {}
        if step.action == "press":
            has_the_focus = previous and previous.action in ("fill", "totp") and previous.is_on_the_element_of(step)
            return {"press": step.key if has_the_focus or not target else target | {"key": step.key}}
        if step.action == "click" or (step.action == "check" and step.checked):
            return {step.action: target}
        if step.action == "check":
            return {"check": target | {"checked": False}}
        is_secret = step.value is None or step.action == "totp"
        value = self._variables.for_step(step) if is_secret else self._variables.text(step.value or "")
        self._allow(step.origin, value)
        return {step.action: target | {"secret" if step.action == "totp" else "value": value}}

    def outcome(self, steps: list[Step]) -> TargetData | None:
        conditions = (sight.condition for sight in proofs(self._recording, steps))
        best = next((condition for condition in conditions if not self._holds_secret(condition)), None)
        return best and ({"url": self._address(best["url"])} if "url" in best else self._spelled(best))

    def _address(self, url: str) -> str:
        written, origin = self._variables.address(url), parse_url(url).origin.text
        self._allow(origin, written)
        path = written.removeprefix(self._own_origin)
        return path if origin == self._own_origin and path.startswith("/") and not path.startswith("//") else written

    def _allow(self, origin: str, written: str) -> None:
        if names_in(written) and origin.startswith("http") and origin not in (self._own_origin, *self.origins):
            self.origins.append(origin)

    def _holds_secret(self, target: TargetData) -> bool:
        return any(self._variables.holds_secret(text) for text in _texts_of(target).values())

    def _spelled(self, target: TargetData) -> TargetData:
        return target | {key: self._variables.text(text) for key, text in _texts_of(target).items()}


def _texts_of(target: TargetData) -> dict[str, str]:
    return {key: value for key, value in target.items() if key != "role" and isinstance(value, str)}
