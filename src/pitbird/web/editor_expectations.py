"""The part of a check's form that says what counts as working."""

from pitbird.assertions.matchers import COMPARISONS
from pitbird.checks.types import TYPES
from pitbird.web.editor_parts import Part, more

MATCHERS = {
    "equals": "is",
    "not_equals": "is not",
    "contains": "contains",
    "not_contains": "does not contain",
    "matches": "matches the pattern",
    "not_matches": "does not match",
    "all_match": "has only items that match",
    "one_of": "is one of",
    "lt": "is less than",
    "le": "is at most",
    "gt": "is more than",
    "ge": "is at least",
    "exists": "exists",
    "optional": "may be missing",
    "length": "has the length",
}
FOR_TEXT = ["contains", *(name for name in MATCHERS if name != "contains")]
_FOR_STATUS = ["equals", "not_equals", "one_of", *COMPARISONS, "matches", "not_matches"]
_FOR_WORDS = ["equals", "not_equals", "one_of"]
_FOR_RECORDS = ["matches", "not_matches", "all_match", "contains", "not_contains", "length"]
# The first matcher is the usual one. A `typed` value is read as JSON where it can be.
SUBJECTS: dict[str, Part] = {
    "status": {"label": "Status", "matchers": _FOR_STATUS, "example": "200", "typed": True},
    "body": {"label": "Body", "matchers": FOR_TEXT},
    "headers": {"label": "Header", "matchers": list(MATCHERS), "named": ("Header name", "Content-Type")},
    "json": {"label": "JSON value", "matchers": list(MATCHERS), "named": ("JSON path", "$.status"), "typed": True},
    "final_url": {"label": "Final URL", "matchers": FOR_TEXT},
    "answers": {"label": "DNS answers", "matchers": FOR_TEXT, "lists": True},
    "rcode": {"label": "Response code", "matchers": _FOR_WORDS, "example": "NOERROR"},
    "records": {"label": "DNS records", "matchers": _FOR_RECORDS, "named": ("Section", "authority")},
    "http_version": {"label": "HTTP version", "matchers": _FOR_WORDS, "example": "2"},
    "cert_days": {"label": "Certificate days", "matchers": ["gt", "ge", "lt", "le"], "example": "30", "typed": True},
    "duration": {"label": "Duration", "matchers": list(COMPARISONS), "example": "500ms"},
}


def expectations(check_type: str) -> Part:
    subjects = {key: subject for key, subject in SUBJECTS.items() if key in TYPES[check_type].expects}
    rules = {"control": "expectations", "key": "expect", "subjects": subjects}
    if "status" in subjects:
        rules["hint"] = 'Without a rule for it, the status must be 2xx. In JSON, 200 is a number and "200" a text.'
    if "answers" in subjects:
        rules["hint"] = 'For all the records at once, choose “is” and write a list: ["192.0.2.1", "192.0.2.2"].'
    return more("Expectations", "What counts as working", rules)
