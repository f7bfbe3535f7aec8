"""TOTP seeds, as people paste them."""

import re
from base64 import b32decode, b32encode
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

_ALGORITHMS = ("sha1", "sha256", "sha512")
_SHORTEST_KEY = 5
# What comes along from a web page or a PDF: soft hyphens, marks of no width or of direction, and a byte order mark.
_UNSEEN = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")


@dataclass(frozen=True, slots=True)
class Seed:
    key: str = field(repr=False)
    """Base32 in its one canonical spelling."""
    digits: int = 6
    period: int = 30
    algorithm: str = "sha1"

    def code(self, counter: int) -> str:
        from cryptography.hazmat.primitives import hashes
        from cryptography.hazmat.primitives.twofactor.hotp import HOTP

        # The provider chose the length, and many choose 80 bits, of which pyotp warns.
        algorithm = getattr(hashes, self.algorithm.upper())()
        return HOTP(_decoded(self.key), self.digits, algorithm, enforce_key_length=False).generate(counter).decode()


def parse_seed(text: str) -> Seed:
    """Raises ValueError with a sentence that never repeats the seed."""
    text = _UNSEEN.sub("", text).strip()
    if not text.lower().startswith("otpauth"):
        return Seed(_canonical(text))
    if not (uri := re.fullmatch(r"otpauth://totp\b[^?]*\??(.*)", text, re.IGNORECASE | re.DOTALL)):
        raise ValueError("expected a URI that starts with otpauth://totp/")
    query = re.sub(r"[\t\r\n]", "", uri[1]).partition("#")[0].replace("&amp;", "&")  # A long one gets wrapped.
    given = {name.lower(): value for name, value in parse_qsl(query)}
    digits, period = given.get("digits", "6"), given.get("period", "30")
    algorithm = given.get("algorithm", "sha1").lower().replace("-", "")
    if digits not in ("6", "7", "8") or not re.fullmatch("[1-9][0-9]{0,2}", period) or algorithm not in _ALGORITHMS:
        raise ValueError("an otpauth URI takes 6 to 8 digits, a period of 1 to 999 and SHA1, SHA256 or SHA512")
    return Seed(_canonical(given.get("secret", "")), int(digits), int(period), algorithm)


def _canonical(text: str) -> str:
    letters = re.sub(r"[\s=\u2010-\u2015-]", "", text).upper()
    if not re.fullmatch("[A-Z2-7]*", letters) or len(letters) * 5 // 8 < _SHORTEST_KEY:
        raise ValueError("expected a TOTP seed: 8 or more of the base32 letters A-Z and 2-7, or an otpauth:// URI")
    return b32encode(_decoded(letters)).decode().rstrip("=")


def _decoded(letters: str) -> bytes:
    """Authenticator apps drop the bits of a last, incomplete byte, whatever the length."""
    return b32decode(letters + "A" * (-len(letters) % 8))[: len(letters) * 5 // 8]
