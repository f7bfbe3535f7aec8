"""How matchers apply to the answers of a DNS query, which are a set and have no order."""

from typing import Any

from pitbird.assertions.matchers import Subject, as_text
from pitbird.egress.urls import parse_host


class RecordsSubject(Subject):
    """Addresses and names match whole, so that 10.0.0.1 is not found in 10.0.0.12."""

    def equals(self, expected: Any, actual: Any) -> bool:
        wanted = expected if isinstance(expected, list) else [expected]
        each_is_there = all(any(self.is_record(one, record) for record in actual) for one in wanted)
        return each_is_there and self.is_one_of(wanted, actual)

    def is_one_of(self, choices: list[Any], actual: Any) -> bool:
        return all(any(self.is_record(choice, record) for choice in choices) for record in actual)

    def contains(self, part: Any, actual: Any) -> bool:
        return any(self.is_record(part, record) for record in actual)

    def matches(self, regex: str, actual: Any) -> bool:
        return any(Subject.matches(self, regex, record) for record in actual)

    def is_record(self, expected: Any, record: str) -> bool:
        """The whole record or a run of its fields: `mail.example` names `10 mail.example`."""
        return f" {_canonical(as_text(expected))} " in f" {_canonical(record)} "


class TextRecordsSubject(RecordsSubject):
    def contains(self, part: Any, actual: Any) -> bool:
        return any(as_text(part) in record for record in actual)

    def is_record(self, expected: Any, record: str) -> bool:
        return as_text(expected) == record


def _canonical(record: str) -> str:
    return " ".join(map(_canonical_field, record.split()))


def _canonical_field(field: str) -> str:
    try:
        return parse_host(field).rstrip(".")
    except ValueError:
        return field.strip('"').lower()


RECORDS, TEXT_RECORDS = RecordsSubject(), TextRecordsSubject()
