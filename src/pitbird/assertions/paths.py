"""JSON bodies, and RFC 9535 paths into them."""

import json
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any

from pitbird.egress.messages import Response
from pitbird.fields import accepted_by
from pitbird.masking import Masker
from pitbird.reasons import Failure, Reason
from pitbird.units import format_size

if TYPE_CHECKING:
    from jsonpath import CompoundJSONPath, JSONPath


@lru_cache(maxsize=4096)
def _compiled(path: str) -> "JSONPath | CompoundJSONPath":
    import jsonpath

    try:
        return jsonpath.compile(path, strict=True)
    except jsonpath.JSONPathError as error:
        raise ValueError(f"not a JSON path such as $.items[0].id or $['a b']: {error.args[0]}") from None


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
        return json.loads(response.text)
    except (ValueError, RecursionError):
        raise Failure(Reason.ASSERTION, f"the body is not JSON: {masker.excerpt(response.text, 80)!r}") from None
