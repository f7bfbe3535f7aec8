"""Signatures as Standard Webhooks specifies them."""

import hmac
from base64 import b64decode, b64encode
from contextlib import suppress

from pitbird.egress.messages import Header

_PREFIX = "whsec_"
_SHORTEST_SPECIFIED_KEY = 24


def signing_keys(secret: str) -> list[bytes]:
    """Raises ValueError for a secret that is not usable, without repeating it."""
    secret = secret.strip()
    if secret.startswith(_PREFIX):
        try:
            keys = [_decoded(secret.removeprefix(_PREFIX))]
        except ValueError:
            raise ValueError(f"expected base64 after {_PREFIX}") from None
    else:
        keys = [secret.encode(errors="surrogateescape")]
        # The specification's libraries read such a secret as base64, and other receivers as text. Both get a signature.
        with suppress(ValueError):
            if len(key := _decoded(secret)) >= _SHORTEST_SPECIFIED_KEY:
                keys.insert(0, key)
    if not keys[0]:
        raise ValueError("must not be empty")
    return keys


def signature_headers(secret: str | None, delivery_id: str, body: bytes, now: float) -> list[Header]:
    """With no secret there is no signature: one made with a key that anybody knows would only look safe."""
    headers = [("webhook-id", delivery_id), ("webhook-timestamp", str(int(now)))]
    if secret is not None:
        signed = f"{delivery_id}.{int(now)}.".encode() + body
        signatures = (b64encode(hmac.digest(key, signed, "sha256")).decode() for key in signing_keys(secret))
        headers.append(("webhook-signature", " ".join(f"v1,{signature}" for signature in signatures)))
    return headers


def _decoded(text: str) -> bytes:
    return b64decode(text + "=" * (-len(text) % 4), validate=True)
