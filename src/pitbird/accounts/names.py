"""Names and email addresses, in the one form in which they are stored and compared."""

import re
import unicodedata
from typing import Annotated

from pydantic import AfterValidator, Field

LONGEST_NAME, LONGEST_EMAIL = 100, 254

_EMAIL = re.compile(r"[^@\s]+@[^@\s]+")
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


def parse_email(text: str) -> str:
    """Not `casefold`, which would make one account of straße.example and strasse.example."""
    email = unicodedata.normalize("NFC", text.strip().lower())
    if len(email) > LONGEST_EMAIL or not email.isprintable() or not _EMAIL.fullmatch(email):
        raise ValueError("expected an email address")
    return email


Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME), AfterValidator(parse_name)]
Email = Annotated[
    str, Field(max_length=2 * LONGEST_EMAIL, json_schema_extra={"format": "email"}), AfterValidator(parse_email)
]
