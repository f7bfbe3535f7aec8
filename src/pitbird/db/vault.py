"""Seals secrets before they are stored. The keys are kept outside the database."""

import json
import os
from base64 import b64decode, b64encode
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from pitbird.workspace import write_atomically

FORMAT = 1


class Vault:
    def __init__(self, path: Path) -> None:
        if not path.exists():
            keys = {os.urandom(4).hex(): b64encode(os.urandom(32)).decode()}
            write_atomically(path, json.dumps({"version": FORMAT, "keys": keys}))
            path.chmod(0o600)
        self._keys = {name: AESGCM(b64decode(key)) for name, key in json.loads(path.read_bytes())["keys"].items()}

    def seal(self, secret: bytes, purpose: str) -> str:
        """`purpose` names the row, so that a sealed value is of no use in another."""
        name, nonce = next(reversed(self._keys)), os.urandom(12)
        return f"{name}.{b64encode(nonce + self._keys[name].encrypt(nonce, secret, purpose.encode())).decode()}"

    def unseal(self, sealed: str, purpose: str) -> bytes:
        name, _, encoded = sealed.partition(".")
        data = b64decode(encoded)
        return self._keys[name].decrypt(data[:12], data[12:], purpose.encode())
