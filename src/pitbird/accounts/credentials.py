"""Secrets that we make up: tokens, cookies and links. They are too long to guess, so a quick hash will do."""

import secrets
from hashlib import sha256
from typing import Annotated

from pydantic import AfterValidator, Field

LinkSecret = Annotated[
    str, Field(min_length=1, max_length=2000), AfterValidator(lambda link: link.rpartition("#")[2].strip())
]
"""What stands after the `#` of a link, which a browser sends to no server or proxy. The whole link will do."""


def new_secret() -> str:
    return secrets.token_hex(24)


def hashed(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()
