"""JSON bodies, and RFC 9535 paths into them, which may be `lax` or counted."""

import json
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Annotated, Any

from pitbird.assertions.matchers import JSON
from pitbird.egress.messages import Response
from pitbird.fields import MAX_DEPTH, accepted_by, is_deeper_than
from pitbird.masking import Masker
from pitbird.reasons import Failure, Reason
from pitbird.units import format_size

if TYPE_CHECKING:
    from jsonpath import JSONPathEnvironment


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
def _compiled(text: str) -> Callable[[Any], list[Any]]:
    from jsonpath import JSONPathError

    is_counted = text.startswith("count(") and text.endswith(")")
    text = text[len("count(") : -1] if is_counted else text
    try:
        path = _environment().compile(text.removeprefix("lax "))
    except (JSONPathError, ValueError, OverflowError, RecursionError) as error:
        detail = f": {error.args[0]}" if isinstance(error, JSONPathError) else ""
        raise ValueError(f"not a JSON path such as $.items[0].id or $['a b']{detail}") from None
    find = partial(_find_laxly if text.startswith("lax ") else _find, path)
    return (lambda document: [len(find(document))]) if is_counted else find


def _find(path: Any, document: Any) -> list[Any]:
    # The library takes a text for JSON that it has yet to parse.
    return list(path.findall(json.dumps(document) if isinstance(document, str) else document))


def _find_laxly(path: Any, document: Any) -> list[Any]:
    """As in SQL and JSONata: a name or a filter steps into lists, and others take a single value for a list of one."""
    from jsonpath import JSONPathMatch
    from jsonpath.selectors import Filter, NameSelector

    node = partial(JSONPathMatch, filter_context={}, parent=None, path="$", parts=(), root=document)
    values = [document]
    for segment in path.segments:
        if isinstance(segment.selectors[0], Filter):
            values = [list(_flattened(values))]
        is_name = isinstance(segment.selectors[0], NameSelector)
        holders = _flattened(values) if is_name else (one if isinstance(one, list) else [one] for one in values)
        values = [found.obj for found in segment.resolve(node(obj=holder) for holder in holders)]
    return values


def _flattened(values: list[Any]) -> Iterator[Any]:
    for value in values:
        yield from _flattened(value) if isinstance(value, list) else [value]


JsonPath = Annotated[str, accepted_by(_compiled)]


def select(path: str, document: Any) -> list[Any]:
    return _compiled(path)(document)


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
