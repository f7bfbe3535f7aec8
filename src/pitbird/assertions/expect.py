"""The `expect` block."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from pitbird.assertions.matchers import COMPARISONS, Expectation, as_text, to_matchers
from pitbird.assertions.paths import JsonPath
from pitbird.assertions.spelling import with_unquoted
from pitbird.egress.messages import header
from pitbird.egress.urls import parse_url
from pitbird.fields import Model, accepted_by, check_seconds, has_reference
from pitbird.units import parse_duration

_EQUALITIES = ("equals", "not_equals", "one_of")
_RCODES = "NOERROR FORMERR SERVFAIL NXDOMAIN NOTIMP REFUSED YXDOMAIN YXRRSET NXRRSET NOTAUTH NOTZONE"


def _operands(expectation: Expectation, *names: str) -> list[tuple[str, Any]]:
    """Those of the named matchers, leaving out references, which are checked once they are filled in."""
    return [
        (name, item)
        for matchers in expectation
        for name, operand in matchers.items()
        if name in names
        for item in (operand if name == "one_of" else [operand])  # type: ignore[attr-defined]
        if not (isinstance(item, str) and has_reference(item))
    ]


def _list_as_one_of(given: Any) -> Any:
    if isinstance(given, list) and not any(isinstance(item, dict) for item in given):
        return {"one_of": given}
    return given


def _check_status(expectation: Expectation) -> Expectation:
    _take_only(expectation, *_EQUALITIES, *COMPARISONS, "matches", "not_matches")
    for _, code in _operands(expectation, *_EQUALITIES):
        if not re.fullmatch(r"[1-9](\d\d|xx|XX)", str(code)):
            raise ValueError("expected a status such as 200 or 2xx, or a list such as [200, 204]")
    return expectation


def _check_text(expectation: Expectation) -> Expectation:
    for name, operand in _operands(expectation, *_EQUALITIES, "contains", "not_contains"):
        if operand is None or isinstance(operand, (list, dict)):
            raise ValueError(f"{name} takes one text here; for several, write a list of matchers, or use one_of")
    return expectation


def _check_urls(expectation: Expectation) -> Expectation:
    for _, url in _operands(expectation, *_EQUALITIES):
        try:
            parse_url(as_text(url))
        except ValueError:
            raise ValueError("is compared with the whole URL; for a part of it, use contains or not_contains") from None
    return expectation


def _check_days(expectation: Expectation) -> Expectation:
    return _take_only(expectation, *COMPARISONS, example="{gt: 30}")


def _check_records(expectation: Expectation) -> Expectation:
    return _take_only(expectation, "contains", "not_contains", "matches", "not_matches", "all_match", "length")


def _among(*words: str) -> AfterValidator:
    """A word that no answer has would make `not_equals` hold for ever."""

    def check(expectation: Expectation) -> Expectation:
        if any(as_text(word) not in words for _, word in _operands(expectation, *_EQUALITIES)):
            raise ValueError(f"expected one of {', '.join(words)}")
        return _take_only(expectation, *_EQUALITIES)

    return AfterValidator(check)


def _take_only(expectation: Expectation, *names: str, example: str = "") -> Expectation:
    if any(name not in names for matchers in expectation for name in matchers):
        raise ValueError(f"takes only {', '.join(names)}" + (f", as in {example}" if example else ""))
    return expectation


def _in_seconds(given: Any) -> Any:
    def seconds(limit: Any) -> Any:
        if isinstance(limit, (int, float)) and limit < 0:
            raise ValueError("expected a duration such as 500ms")
        return check_seconds(parse_duration(limit) if isinstance(limit, str) and not has_reference(limit) else limit)

    listed = to_matchers(given)
    if not all(isinstance(matchers, dict) for matchers in listed):
        return listed
    _take_only(listed, *COMPARISONS, example="{lt: 500ms}")
    return [{name: seconds(limit) for name, limit in matchers.items()} for matchers in listed]


TextExpectation = Annotated[Expectation, AfterValidator(_check_text)]
_Section = Literal["answer", "authority", "additional"]
_HeaderName = Annotated[str, accepted_by(lambda name: header(name, ""))]


class Expect(Model):
    """What must hold of the answer. Each value is a bare one, which means equals, or matchers."""

    status: Annotated[Expectation, BeforeValidator(_list_as_one_of), AfterValidator(_check_status)] | None = None
    """A code, a class such as `2xx`, a list of those, or matchers. `2xx` if absent."""
    body: TextExpectation | None = None
    """The body as text."""
    headers: dict[_HeaderName, TextExpectation] | None = None
    """By name, in any letter case."""
    json_values: dict[JsonPath, Annotated[Expectation, AfterValidator(with_unquoted)]] | None = Field(
        None, alias="json"
    )
    """By RFC 9535 path. Matchers must hold on every node that the path selects."""
    final_url: Annotated[TextExpectation, AfterValidator(_check_urls)] | None = None
    """The URL at which redirects ended."""
    http_version: Annotated[Expectation, BeforeValidator(_list_as_one_of), _among("1", "1.1", "2")] | None = None
    """Of the last answer: 1, 1.1 or 2, or a list of those."""
    duration: Annotated[Expectation, BeforeValidator(_in_seconds)] | None = None
    """The time that the check took, as in `{lt: 500ms}`."""
    cert_days: Annotated[Expectation, AfterValidator(_check_days)] | None = None
    """Days until the first certificate ends, as in `{gt: 30}`."""
    answers: Expectation | None = None
    """The records of a DNS answer."""
    rcode: Annotated[Expectation, BeforeValidator(_list_as_one_of), _among(*_RCODES.split())] | None = None
    """A DNS response code such as NXDOMAIN, or a list of those. With it, an answer may be empty."""
    records: dict[_Section, Annotated[Expectation, AfterValidator(_check_records)]] | None = None
    """By section of a DNS reply, its records as a zone file has them, with tabs between the first five fields."""

    @field_validator("*", mode="before")
    @classmethod
    def _is_not_empty(cls, given: Any) -> Any:
        if given is None or given == {}:
            raise ValueError("is empty, and so would test nothing")
        return given

    def take_only(self, keys: frozenset[str], check_type: str) -> None:
        """An expectation that nothing would test is a mistake. Raises ValueError, for use in a validator."""
        given = {"json" if name == "json_values" else name for name in self.model_fields_set}
        if not given <= keys:
            raise ValueError(
                f"expect.{min(given - keys)} does not apply to `{check_type}`, which takes {', '.join(sorted(keys))}"
            )


NOTHING_MORE = Expect.model_construct()
