"""Names and email addresses, in the one form in which they are stored and compared."""

import re
import unicodedata
from typing import Annotated

from pydantic import AfterValidator, Field

LONGEST_NAME, LONGEST_EMAIL = 100, 254

_EMAIL = re.compile(r"[^@\s]+@[^@\s]+")
_PASTED_WITH_MORE = re.compile(r'[<>()\[\],;:"]|\.$')
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069]")


def parse_name(text: str) -> str:
    name = text.strip()
    if not 0 < len(name) <= LONGEST_NAME or _UNPRINTABLE.search(name):
        raise ValueError(f"expected a name of 1 to {LONGEST_NAME} printable characters")
    return name


def parse_organisation_name(text: str) -> str:
    if "=" in text:
        raise ValueError("an organisation's name cannot contain '=', which --allow-private reads as its end")
    return parse_name(text)


def as_email(text: str) -> str:
    """Not `casefold`, which would make one account of straße.example and strasse.example."""
    return unicodedata.normalize("NFC", text.strip().lower())


def parse_email(text: str) -> str:
    email = as_email(text)
    if len(email) > LONGEST_EMAIL or not email.isprintable() or not _EMAIL.fullmatch(email):
        raise ValueError("expected an email address")
    return email


def parse_new_email(text: str) -> str:
    """For a new account, which nobody could sign in to with a `mailto:` or a comma in it. Older ones may have those."""
    if _PASTED_WITH_MORE.search(email := parse_email(text)):
        raise ValueError("expected one email address with nothing around it, such as name@example.com")
    return email


Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME), AfterValidator(parse_name)]
_TypedEmail = Annotated[str, Field(max_length=2 * LONGEST_EMAIL, json_schema_extra={"format": "email"})]
Email = Annotated[_TypedEmail, AfterValidator(parse_email)]
NewEmail = Annotated[_TypedEmail, AfterValidator(parse_new_email)]
