"""Sorts the answers to a step's probes: which are evidence about the release, and which of those are errors."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from pitbird.guard.judge import Block
from pitbird.guard.lineage import Ids, same_name
from pitbird.guard.record import Sample
from pitbird.guard.state import State
from pitbird.guard.trail import Trail
from pitbird.reasons import Reason, Status

_DENIALS = (401, 403)
_TOO_MANY_REQUESTS = 429
_MOST_NAMES = 20


@dataclass(frozen=True, slots=True)
class Answer:
    reason: Reason
    message: str
    seconds: float
    status: int | None = None
    release: str | None = None
    landed: str | None = None
    """The other host on which redirects ended."""

    @property
    def is_unknown(self) -> bool:
        """A deploy does not remove a name from DNS, but a broken resolver answers as if one had."""
        return self.reason.status is Status.UNKNOWN or self.reason is Reason.DNS

    @property
    def is_down(self) -> bool:
        return self.reason.status is Status.DOWN


@dataclass(frozen=True, slots=True)
class Haul:
    """What came in for one check during a step."""

    answers: Sequence[Answer]
    control: Sequence[Answer] | None = None
    hanging: int = 0
    fast: bool = False


def with_names_learnt(ids: Ids, state: State, answers: Sequence[Answer]) -> Ids:
    """Whatever answers before the new release does is the old one."""
    for answer in answers:
        name = answer.release
        if not name or _age(ids, name) != "other" or len(ids.old) >= _MOST_NAMES:
            continue
        if state.phase == "baseline":
            ids = replace(ids, old=(*ids.old, name))
        elif state.phase == "watch" and state.awaits_release:
            if ids.name is None:
                ids = replace(ids, name=name)
            # With no baseline to go by. A failing stranger may be the new release, too broken to know its name.
            elif not ids.old or not (state.header.deploys or answer.is_down):
                ids = replace(ids, old=(*ids.old, name))
    return ids


def has_arrived(ids: Ids, answers: Sequence[Answer]) -> bool:
    return any(answer.release and _age(ids, answer.release) == "new" for answer in answers)


def sample_of(haul: Haul, seconds: float, state: State, trail: Trail, ids: Ids) -> Sample:
    is_wary = _is_wary(haul, state, trail)
    usual_hosts = _usual_hosts(state, trail)
    known = [answer for answer in haul.answers if not answer.is_unknown]
    heard = [answer for answer in known if not _is_refusal(answer, is_wary)]
    ages = [_age(ids, answer.release) if answer.release else None for answer in heard]
    if state.phase != "watch":
        left_out: tuple[str, ...] = ()
    else:
        left_out = ("old",) if state.awaits_release else ("old", "other")
    counted = [answer for answer, age in zip(heard, ages, strict=True) if age not in left_out]
    failed = [answer for answer in counted if _has_failed(answer, usual_hosts)]
    control = [answer for answer in haul.control or () if not (answer.is_unknown or _is_refusal(answer, is_wary))]
    tally = Counter(ages)
    return Sample(
        seconds=seconds,
        canary=_block(counted, usual_hosts) if heard or not haul.answers else None,
        control=_block(control, usual_hosts) if control else None,
        blind=haul.answers[-1].message if haul.answers and not known else None,
        failure=failed[-1].message if failed else None,
        new=tally["new"] if state.phase == "watch" or not ids.returns_to_itself else 0,
        old=tally["old"] if "old" in left_out else 0,
        newer=tally["other"] if "other" in left_out else 0,
        refused=len(known) - len(heard),
        denied=sum(answer.status in _DENIALS for answer in failed),
        fast=haul.fast,
        hanging=haul.hanging,
        landed=tuple(sorted({answer.landed for answer in counted if answer.landed})[:_MOST_NAMES]),
    )


def _age(ids: Ids, name: str) -> str:
    if ids.name and same_name(name, ids.name):
        return "new"
    return "old" if any(same_name(name, old) for old in ids.old) else "other"


def _is_wary(haul: Haul, state: State, trail: Trail) -> bool:
    """Whether a 401 or 403 now is taken for a firewall's answer to our own haste."""
    if any(sample.denied for sample in trail.samples):
        return False
    return haul.fast or bool(trail.last and trail.last.fast) or trail.feed.name in state.turned_away


def _is_refusal(answer: Answer, is_wary: bool) -> bool:
    return answer.is_down and (answer.status == _TOO_MANY_REQUESTS or (is_wary and answer.status in _DENIALS))


def _usual_hosts(state: State, trail: Trail) -> Collection[str] | None:
    """None until there is a baseline: wherever that lands is usual."""
    if state.baseline is None and state.phase in ("baseline", "deploy"):
        return None
    return state.baseline.landed.get(trail.feed.name, ()) if state.baseline else ()


def _has_failed(answer: Answer, usual_hosts: Collection[str] | None) -> bool:
    return answer.is_down or (
        answer.landed is not None and usual_hosts is not None and answer.landed not in usual_hosts
    )


def _block(answers: Sequence[Answer], usual_hosts: Collection[str] | None) -> Block:
    passed = [answer.seconds for answer in answers if not _has_failed(answer, usual_hosts)]
    errors = len(answers) - len(passed)
    return Block.of_probes(len(answers), errors, passed) if passed else Block(len(answers), errors)
