"""Text that is safe in a terminal and in XML."""

import re

# A target chooses much of what we print, and must not be able to move the cursor or recolour a verdict.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROL_CHARACTERS.sub("\ufffd", text)
