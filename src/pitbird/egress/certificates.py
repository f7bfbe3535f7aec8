"""What a server's certificates mean. OpenSSL decides on trust; this explains its answer, and finds the first to end."""

import os
import ssl
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from pitbird.pem import is_pem
from pitbird.reasons import Failure, Reason

if TYPE_CHECKING:
    from cryptography.x509 import Certificate as X509
    from cryptography.x509 import Name

WHAT_PEM_IS = "PEM is plain text with its line breaks as issued, and neither DER nor UTF-16"
UNUSABLE_CA_FILE = f"the CA file (`ca_file` or SSL_CERT_FILE) is missing, or holds no usable certificate; {WHAT_PEM_IS}"

_DAY = 86400
_SMALL_CA_FILE = 16_000
_WARN_DAYS, _WARN_SHARE = 14, 1 / 5
_UNKNOWN_ISSUER = (
    "has no path to a trusted CA: either the server omits its intermediate certificate, and must serve the full chain, "
    "or it comes from a private CA, which `ca_file` or SSL_CERT_FILE must name"
)
_WRONG_NAME = "is for another name"
# By OpenSSL's X509_V_ERR numbers.
_VERIFY_ERRORS = {
    2: _UNKNOWN_ISSUER,
    9: "is not valid yet",
    10: "has expired, or a certificate of its chain has",
    18: "is self-signed; to trust it, name it in `ca_file` or SSL_CERT_FILE",
    19: "comes from a CA that is not trusted here; to trust it, name it in `ca_file` or SSL_CERT_FILE",
    20: _UNKNOWN_ISSUER,
    21: _UNKNOWN_ISSUER,
    62: _WRONG_NAME,
    64: _WRONG_NAME,
}


@dataclass(frozen=True, slots=True)
class Certificate:
    name: str
    starts_at: float
    ends_at: float

    def days_left(self, now: float) -> float:
        return (self.ends_at - now) / _DAY

    def warning(self, now: float) -> str | None:
        if self.ends_at - now >= min(_WARN_DAYS * _DAY, _WARN_SHARE * (self.ends_at - self.starts_at)):
            return None
        days, date = self.days_left(now), time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(self.ends_at))
        when = f"expires in {days:.1f} days" if days > 0 else "has expired"
        return f"the certificate of {self.name} {when} ({date})"


def system_ca_file() -> str:
    """Python would pass over an SSL_CERT_FILE that does not exist, and every private certificate would look bad."""
    return os.environ.get("SSL_CERT_FILE") or _default_ca_file()


@cache
def _default_ca_file() -> str:
    import certifi

    return ssl.get_default_verify_paths().cafile or certifi.where()


def verify_failure(host: str, code: int, detail: str) -> Failure:
    problem = _VERIFY_ERRORS.get(code) or (_WRONG_NAME if "subject name" in detail else f"is not valid: {detail}")
    return Failure(Reason.CERTIFICATE, f"the certificate of {host} {problem}")


@lru_cache(maxsize=16384)
def chain_in_use(host: str, sent: tuple[str, ...], ca_file: str) -> tuple[Certificate, ...]:
    """From the server's own certificate up to a trusted one, leaving out any that was sent but is not needed."""
    try:
        chain = _load("".join(sent).encode())
    except ValueError:  # OpenSSL accepts some encodings that the standard forbids.
        return ()
    chain, spare = chain[:1], chain[1:]
    while chain[-1].subject != chain[-1].issuer:
        if root := _issuer_among(_trusted(ca_file).get(chain[-1].issuer, []), chain[-1]):
            chain.append(root)
            break
        if not (issuer := _issuer_among(spare, chain[-1])):
            break
        spare.remove(issuer)
        chain.append(issuer)
    return tuple(
        Certificate(
            f"{host}'s CA ({link.subject.rfc4514_string()})" if position else host,
            link.not_valid_before_utc.timestamp(),
            link.not_valid_after_utc.timestamp(),
        )
        for position, link in enumerate(chain)
    )


def _load(pem: bytes) -> "list[X509]":
    from cryptography import x509

    with warnings.catch_warnings(action="ignore"):  # Some old public roots break rules that cryptography warns of.
        return x509.load_pem_x509_certificates(pem)


@lru_cache(maxsize=64)
def _trusted(ca_file: str) -> "dict[Name, list[X509]]":
    end = b"-----END CERTIFICATE-----"
    by_subject: dict[Name, list[X509]] = {}
    for pem in _content(ca_file).split(end)[:-1]:
        try:
            (root,) = _load(pem + end)
            by_subject.setdefault(root.subject, []).append(root)
        except ValueError:  # One odd root in the system's bundle must not hide the others.
            continue
    return by_subject


def _content(ca_file: str) -> bytes:
    if is_pem(ca_file):
        return pem_bytes(ca_file)
    return Path(ca_file).read_bytes() if Path(ca_file).is_file() else b""


@lru_cache(maxsize=256)
def content_if_small(ca_file: str) -> str | None:
    """A few certificates are cheap to parse for each connection, and then displace nothing that libcurl keeps."""
    with suppress(OSError):
        if (len(ca_file) if is_pem(ca_file) else Path(ca_file).stat().st_size) <= _SMALL_CA_FILE:
            return text if is_pem(text := _content(ca_file).decode("ascii", "ignore")) else None
    return None


def pem_bytes(text: str) -> bytes:
    """What is not ASCII can only be a comment, or a byte order mark."""
    return text.encode("ascii", "ignore")


def _issuer_among(candidates: "list[X509]", child: "X509") -> "X509 | None":
    issuers = [
        candidate
        for candidate in candidates
        if candidate.subject == child.issuer and candidate.not_valid_after_utc.timestamp() > time.time()
        if _has_signed(candidate, child)
    ]
    return max(issuers, key=lambda issuer: issuer.not_valid_after_utc, default=None)


def _has_signed(issuer: "X509", child: "X509") -> bool:
    from cryptography.exceptions import InvalidSignature

    try:
        child.verify_directly_issued_by(issuer)
    except (ValueError, TypeError, InvalidSignature):
        return False
    return True
