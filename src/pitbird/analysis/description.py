"""The input of an analysis: who may act, what tells them to, and what happened."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator

from pitbird.analysis.quantities import Quantity, parse_quantity
from pitbird.analysis.times import Moment, parse_moment
from pitbird.fields import Duration, Id, Model, PositiveDuration, Text, Texts

MOST_ELEMENTS = 200
MOST_EVENTS = 200_000

_VERSION = 1
_DETAILS = {"signal": {"value"}, "action": {"result"}, "delivered": {"result", "value"}, "condition": {"holds"}}

Value = Annotated[Quantity, PlainValidator(parse_quantity, json_schema_input_type=str | float)]
Time = Annotated[Moment, PlainValidator(parse_moment, json_schema_input_type=str)]
Line = Annotated[Text, AfterValidator(lambda text: " ".join(text.split()))]
Holds = Annotated[Literal["true", "false", "unknown"], BeforeValidator(lambda given: str(given).lower())]


class Threshold(Model):
    signal: Line
    """What is measured, such as `error_rate`."""
    above: Value | None = None
    """The condition holds while the signal is more than this."""
    below: Value | None = None
    """The condition holds while the signal is less than this."""

    @model_validator(mode="after")
    def _has_one_side(self) -> Self:
        if self.above and self.below:
            raise ValueError("takes above or below, not both")
        return self

    @property
    def limit(self) -> Quantity | None:
        return self.above or self.below

    @property
    def side(self) -> str:
        return "above" if self.above else "below"

    @property
    def wording(self) -> str:
        return f"{self.signal} {self.side} {self.limit}" if self.limit else self.signal

    def is_past(self, value: Quantity) -> bool:
        if self.above:
            return value.amount > self.above.amount
        return self.below is not None and value.amount < self.below.amount


class Condition(Threshold):
    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        self.only_one_of("above", "below")
        return self


class Controller(Model):
    name: Line | None = None
    """For people."""
    kind: Literal["automated", "human"]
    """A person gets a longer grace, and a channel with a limit pages one."""
    authority: Texts | None = None
    """What it may do. If absent, it is assumed to be what its actions do."""
    watches: Texts = ()
    """The controllers whose silence it would notice."""


class Action(Model):
    by: Id
    """The controller that takes it."""
    does: Line
    """Such as `rollback`. Actions that do the same can stand in for each other."""
    to: Id | None = None
    """The controller that it is aimed at, if it does not act on the process."""
    when: Condition | None = None
    """What calls for it. If absent, a page to its controller does."""
    grace: Duration | None = None
    """How long it may take, beyond its feedback's interval."""
    optional: bool = False
    """It is left to the controller's judgement, and so is never due."""

    @property
    def deed(self) -> str:
        return self.does.casefold()

    @model_validator(mode="after")
    def _is_due_or_optional(self) -> Self:
        if self.optional and self.when:
            raise ValueError("an optional action is never due, so it takes no `when`")
        return self


class Feedback(Threshold):
    """With `above` or `below` it is a page: it delivers only when the signal is past that limit."""

    to: Id
    """The controller that it informs."""
    every: PositiveDuration | None = None
    """How often it delivers, or tests its limit."""
    via: Line | None = None
    """What carries it, such as `PagerDuty`."""
    grace: Duration | None = None
    """How long a delivery may take, beyond `every`."""

    def tells_of(self, condition: Threshold) -> bool:
        """Whether it delivers as soon as the condition holds."""
        return self.limit is None or (self.side == condition.side and not condition.is_past(self.limit))


class Event(Model):
    """It has exactly one of `signal`, `action`, `delivered`, `condition` and `ended`."""

    at: Time
    """`14:42`, `14:42:30` or a full timestamp."""
    signal: Line | None = None
    """This signal was read, and had `value`."""
    action: Id | None = None
    """This action was taken."""
    delivered: Id | None = None
    """This channel delivered, and showed `value` if that is known."""
    condition: Id | None = None
    """From now on this action's or channel's condition `holds`, or not. Readings then do not count for it."""
    ended: Id | None = None
    """This channel was switched off on purpose."""
    value: Value | None = None
    """A rate, a duration or a number."""
    holds: Holds | None = None
    """`true`, `false` or `unknown`."""
    result: Literal["ok", "failed", "unknown"] = "ok"
    """How the action or the delivery ended."""
    note: Line | None = None
    """Quoted in the evidence."""

    @property
    def subject(self) -> tuple[str, str]:
        """The kind of event, and what it is about."""
        kind = self.only_one_of(*_DETAILS, "ended")
        return kind, getattr(self, kind)

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        kind = self.subject[0]
        if stray := (self.model_fields_set & {"value", "holds", "result"}) - _DETAILS.get(kind, set()):
            raise ValueError(f"{min(stray)!r} does not go with {kind!r}")
        needed = {"signal": "value", "condition": "holds"}.get(kind)
        if needed and getattr(self, needed) is None:
            raise ValueError(f"needs {needed!r}")
        return self


def _known_version(version: int) -> int:
    if version != _VERSION:
        raise ValueError(f"this pitbird reads version {_VERSION} of a description")
    return version


class Description(Model):
    version: Annotated[int, AfterValidator(_known_version)] = _VERSION
    """The format's version."""
    process: Line
    """What is being controlled."""
    controllers: Annotated[dict[Id, Controller], Field(min_length=1, max_length=MOST_ELEMENTS)]
    """The programs and people that act on it."""
    actions: dict[Id, Action] = Field(default_factory=dict, max_length=MOST_ELEMENTS)
    """What they can do."""
    feedback: dict[Id, Feedback] = Field(default_factory=dict, max_length=MOST_ELEMENTS)
    """The channels that inform them."""
    coordination: dict[Line, Line] = Field(default_factory=dict)
    """For something that several controllers may do, what keeps them from doing it at once."""
    grace: Duration | None = None
    """For every action that states none."""
    events: tuple[Event, ...] = Field(default=(), max_length=MOST_EVENTS)
    """What happened, in any order."""
    until: Time | None = None
    """When the record ends, if that is after its last event."""
    complete: bool = False
    """Every action and every delivery is listed, so one that is absent did not happen."""

    @model_validator(mode="before")
    @classmethod
    def _without_empty_sections(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}

    @property
    def moments(self) -> list[Moment]:
        return [event.at for event in self.events] + ([self.until] if self.until else [])

    def name_of(self, controller: str) -> str:
        return self.controllers[controller].name or controller

    def label(self, element: str) -> str:
        if action := self.actions.get(element):
            return f"{element} ({action.does} by {self.name_of(action.by)})"
        return f"{element} ({self.feedback[element].signal} to {self.name_of(self.feedback[element].to)})"

    def authority_of(self, controller: str) -> tuple[str, ...]:
        stated = self.controllers[controller].authority
        assumed = (action.does for action in self.actions.values() if action.by == controller)
        return tuple(dict.fromkeys(assumed)) if stated is None else stated

    def may(self, controller: str, deed: str) -> bool:
        return deed in map(str.casefold, self.authority_of(controller))

    def channels_for(self, action: Action) -> dict[str, Feedback]:
        """Those that tell its controller of its signal or, if it has no condition, those that page its controller."""
        return {
            name: channel
            for name, channel in self.feedback.items()
            if channel.to == action.by and (channel.signal == action.when.signal if action.when else channel.limit)
        }

    def served_by(self, channel: Feedback) -> dict[str, Condition]:
        """The actions whose condition its controller learns of through it, each with that condition."""
        return {
            name: action.when
            for name, action in self.actions.items()
            if action.by == channel.to and action.when and action.when.signal == channel.signal
        }

    def threshold_of(self, element: str) -> Threshold | None:
        threshold = self.actions[element].when if element in self.actions else self.feedback[element]
        return threshold if threshold and threshold.limit else None
