"""Tokens of ours, and those that people bring from Supercheck. A manifest is committed, and so must hold none."""

import re

TOKEN = re.compile(
    r"(?:pit_(?:live|trigger|agent)|sck_(?:live|test|trigger))_[A-Za-z0-9]{16,}|job_(?<![a-z]job_)[0-9a-fA-F]{32,}"
)
EMBEDDED = "holds a token; revoke it, and write ${A_NAME} or use `pitbird login` instead"


def without_tokens(text: str) -> str:
    """What stands in a token's place is valid wherever the token was."""
    return TOKEN.sub("TOKEN_REMOVED", text)


def lines_with_tokens(text: str) -> list[int]:
    if not TOKEN.search(text):
        return []
    return [number for number, line in enumerate(re.split(r"\r\n?|\n", text), 1) if TOKEN.search(line)]
