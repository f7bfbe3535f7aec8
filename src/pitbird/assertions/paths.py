"""JSON bodies, and RFC 9535 paths into them."""

import json
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Annotated, Any

from pitbird.assertions.matchers import JSON
from pitbird.egress.messages import Response
from pitbird.fields import MAX_DEPTH, accepted_by, is_deeper_than
from pitbird.masking import Masker
from pitbird.reasons import Failure, Reason
from pitbird.units import format_size

if TYPE_CHECKING:
    from jsonpath import CompoundJSONPath, JSONPath, JSONPathEnvironment


@cache
def _environment() -> "JSONPathEnvironment":
    """The library's `match` and `search` backtrack, so a target could stall us with one long value."""
    from jsonpath import JSONPathEnvironment
    from jsonpath.function_extensions import Match, Search

    class LinearMatch(Match):
        def __call__(self, value: object, regex: object) -> bool:
            return _is_found(value, f"^(?:{regex})$" if isinstance(regex, str) else None)

    class LinearSearch(Search):
        def __call__(self, value: object, regex: object) -> bool:
            return _is_found(value, regex)

    environment = JSONPathEnvironment(strict=True)
    environment.function_extensions.update(match=LinearMatch(), search=LinearSearch())
    return environment


def _is_found(value: object, regex: object) -> bool:
    try:
        return isinstance(value, str) and isinstance(regex, str) and bool(JSON.matches(regex, value))
    except ValueError:  # RFC 9535: a pattern that is not valid matches nothing.
        return False


@lru_cache(maxsize=4096)
def _compiled(path: str) -> "JSONPath | CompoundJSONPath":
    from jsonpath import JSONPathError

    try:
        return _environment().compile(path)
    except (JSONPathError, ValueError, OverflowError, RecursionError) as error:
        detail = f": {error.args[0]}" if isinstance(error, JSONPathError) else ""
        raise ValueError(f"not a JSON path such as $.items[0].id or $['a b']{detail}") from None


JsonPath = Annotated[str, accepted_by(_compiled)]


def select(path: str, document: Any) -> list[Any]:
    # The library takes a text for JSON that it has yet to parse.
    return _compiled(path).findall(json.dumps(document) if isinstance(document, str) else document)


def cut_body(response: Response, subject: str) -> Failure:
    size = format_size(len(response.body))
    return Failure(Reason.BODY_TOO_LARGE, f"{subject}: the body goes on past max_body ({size}), so it cannot be judged")


def json_of(response: Response, masker: Masker) -> Any:
    if response.is_cut:
        raise cut_body(response, "json")
    if not response.text.strip():
        raise Failure(Reason.ASSERTION, "expected JSON, but the body is empty")
    try:
        document = json.loads(response.text)
    except (ValueError, RecursionError):
        raise Failure(Reason.ASSERTION, f"the body is not JSON: {masker.excerpt(response.text, 80)!r}") from None
    if response.body.count(b"[") + response.body.count(b"{") > MAX_DEPTH and is_deeper_than(document, MAX_DEPTH):
        raise Failure(Reason.UNSUPPORTED, f"the JSON is nested more than {MAX_DEPTH} levels deep")
    return document
