"""Answers that a browser saves, and never shows."""

import re
from typing import Any
from urllib.parse import quote

from fastapi import Response


def described_as(media_type: str) -> dict[str, Any]:
    """A route's options."""
    content = {media_type: {"schema": {"type": "string", "format": "binary"}}}
    return {"response_class": Response, "responses": {200: {"content": content}}}


def attachment(name: str, content: bytes, media_type: str) -> Response:
    plain, encoded = re.sub(r"[^\w. -]", "_", name, flags=re.ASCII), quote(name, safe="")
    headers = {
        "Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{encoded}",
        "Content-Security-Policy": "default-src 'none'; sandbox",
    }
    return Response(content, headers=headers, media_type=media_type)
