"""A flow made ready to run: numbered, with its references filled in, and worded as its author wrote it."""

import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

from pitbird.browser.query import Query
from pitbird.checks.flow.model import Condition, Flow, FlowStep, FlowSteps, Target
from pitbird.checks.flow.totp import Seed, parse_seed
from pitbird.drift.trace import Number, digest, step_label
from pitbird.egress.urls import Url, parse_url
from pitbird.errors import InputError
from pitbird.references import References, names_in

if TYPE_CHECKING:
    from pitbird.browser.views import View

_FINDING_KEYS = {*Target.ways, "name", "nth"}
_TYPED = {"fill": {"value"}, "select": {"value"}, "totp": {"secret"}}


@dataclass(frozen=True, slots=True, eq=False)
class Sign:
    """A condition, ready to be looked for."""

    words: str
    query: Query | None
    address: str | None
    absent: bool

    def is_at(self, address: str) -> bool:
        wanted, found = urlsplit(self.address or ""), urlsplit(address)
        parts = [(wanted.path.rstrip("/"), found.path.rstrip("/")), (wanted.netloc, found.netloc)]
        parts += [pair for pair in ((wanted.query, found.query), (wanted.fragment, found.fragment)) if pair[0]]
        return wanted.scheme == found.scheme and all(_fits(*pair) for pair in parts)


@dataclass(frozen=True, slots=True, eq=False)
class Step:
    number: Number
    action: str
    words: str = ""
    """Its target as written, references unfilled."""
    query: Query | None = None
    value: str = field(default="", repr=False)
    """What to type, choose, press or open."""
    secret_names: tuple[str, ...] = ()
    seed: Seed | None = None
    checked: bool = True
    has_fixed_name: bool = True
    signs: tuple[Sign, ...] = ()
    """What a wait, or the outcomes, wait for."""
    group: tuple["Step", ...] = ()

    @property
    def label(self) -> str:
        return f"{step_label(self.number)} ({f'{self.action} {self.words}'.strip()})" if self.number else "the outcomes"

    @property
    def is_optional(self) -> bool:
        return len(self.number) > 1

    @property
    def queries(self) -> list[Query]:
        return [query for query in (self.query, *(sign.query for sign in self.signs)) if query]


class Astray(NamedTuple):
    """A step whose target matched nothing."""

    step: Step
    view: "View"
    is_healed: bool
    signs_in: bool
    still_asks: bool
    """The sign-in form was sent, and is still there."""


@dataclass(frozen=True, slots=True)
class Plan:
    url: Url = field(repr=False)
    is_login: bool
    steps: tuple[Step, ...]
    outcomes: Step
    rejected: Sign | None
    origins: frozenset[str]
    """Where secrets may be typed."""
    insecure: bool
    screenshot: bool
    definition: str
    concealed: frozenset[str] = frozenset()
    """The names whose values are typed only into a password field."""
    witness: Callable[[Astray], Awaitable[None]] | None = None
    """Called while the page is still as the step found it."""


def plan_for(written: Flow, references: References) -> Plan:
    """Shared steps must have been expanded. Raises InputError if a reference makes a value invalid."""
    flow = references.fill(written)
    try:
        url = parse_url(flow.url)
        outcomes = tuple(_sign(*pair, url) for pair in zip(written.outcomes, flow.outcomes, strict=True))
        return Plan(
            url=url,
            is_login=flow.kind == "login",
            steps=_steps(written.steps, flow.steps, (), url, references),
            outcomes=Step((), "outcomes", signs=outcomes),
            rejected=_sign(written.rejected, flow.rejected, url) if written.rejected and flow.rejected else None,
            origins=frozenset({url.origin.text, *(parse_url(origin).origin.text for origin in flow.origins)}),
            insecure=flow.insecure,
            screenshot=flow.screenshot,
            definition=definition_of(written),
        )
    except ValueError as error:
        raise InputError(str(error), code="invalid_value") from None


def _steps(written: FlowSteps, filled: FlowSteps, outer: Number, url: Url, references: References) -> tuple[Step, ...]:
    pairs = enumerate(zip(written, filled, strict=True), 1)
    return tuple(_step(*pair, (*outer, position), url, references) for position, pair in pairs)


def _step(written: FlowStep, step: FlowStep, number: Number, url: Url, references: References) -> Step:
    action = step.action
    if step.use:
        raise ValueError(f"there is no {step.use!r} under shared_steps")
    if written.optional and step.optional:
        return Step(number, action, group=_steps(written.optional, step.optional, number, url, references))
    if step.goto:
        return Step(number, action, value=_absolute(step.goto, url))
    if written.wait_for and step.wait_for:
        sign = _sign(written.wait_for, step.wait_for, url)
        return Step(number, action, sign.words, signs=(sign,))
    as_written, given = getattr(written, action), getattr(step, action)
    secret_names = tuple(sorted(names_in(getattr(as_written, "value", "")).difference(references.public)))
    if secret_names and not given.value:
        raise ValueError(f"${{{secret_names[0]}}} is empty")
    return Step(
        number,
        action,
        words=_words(as_written) if step.target else given.key,
        query=_query(given, action) if step.target else None,
        value=step.press.key if step.press else getattr(given, "value", ""),
        secret_names=secret_names,
        seed=parse_seed(step.totp.secret) if step.totp else None,
        checked=step.check.checked if step.check else True,
        has_fixed_name=not names_in(as_written.model_dump(include=_FINDING_KEYS)) and given.exact is not False,
    )


def _sign(written: Condition, condition: Condition, url: Url) -> Sign:
    words = ("no " if condition.absent else "") + (f'url "{written.url}"' if written.url else _words(written))
    if condition.url:
        return Sign(words, None, _absolute(condition.url, url), condition.absent)
    return Sign(words, _query(condition, "wait_for"), None, condition.absent)


def _query(target: Target, action: str) -> Query:
    exact = not (action == "wait_for" and target.text) if target.exact is None else target.exact
    return Query(target.model_dump(include=_FINDING_KEYS, exclude_none=True) | {"exact": exact}, action)


def _words(target: Target) -> str:
    if target.role:
        return f'{target.role} "{target.name}"' if target.name else target.role
    way = target.only_one_of(*Target.ways)
    return f'{way} "{getattr(target, way)}"'


def _absolute(address: str, base: Url) -> str:
    url = parse_url(urljoin(base.text, address))
    return url.text + url.fragment


def _fits(pattern: str, text: str) -> bool:
    return fnmatchcase(unquote(text), re.sub(r"[?\[]", r"[\g<0>]", unquote(pattern)))


def definition_of(flow: Flow) -> str:
    """Without typed values, which a hash would not hide, or the origin, so that one baseline serves staging too."""
    path = re.sub(r"^\w+://[^/?#]*", "", flow.url.strip())
    outcomes = [outcome.model_dump(exclude_defaults=True) for outcome in flow.outcomes]
    return digest(json.dumps([path, [_outline(step) for step in flow.steps], outcomes], sort_keys=True))


def outlines_of(flow: Flow) -> list[str]:
    """Equal for steps that differ only in what they type."""
    return [json.dumps(_outline(step), sort_keys=True) for step in flow.steps]


def _outline(step: FlowStep) -> Any:
    if step.optional:
        return [_outline(inner) for inner in step.optional]
    return step.model_dump(exclude_defaults=True, exclude=_TYPED)
