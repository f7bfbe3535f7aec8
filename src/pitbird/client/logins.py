"""The login that `pitbird login` stores, and how the environment overrides it.

Guards and canaries do not look here: what they do must not depend on whether somebody once logged in.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pitbird.client.server import DEFAULT_URL, TOKEN_VARIABLE, URL_VARIABLE, Server, server_at
from pitbird.errors import InputError, NotSignedInError
from pitbird.workspace import user_folder, write_atomically

_VERSION = 1
_SERVICE = "pitbird"


class Login(NamedTuple):
    url: str
    token: str | None = None
    slot: str | None = None
    """Instead of `token`: tells its keyring entry from that of another PITBIRD_HOME."""

    @property
    def account(self) -> str:
        return f"{self.url} ({self.slot})"

    @property
    def place(self) -> str:
        return "the system keyring" if self.slot else str(_file())


class DamagedLoginError(NotSignedInError):
    pass


def setting(name: str) -> str:
    """An empty variable, as CI gives for a secret that is not set, counts as none."""
    return os.environ.get(name, "").strip()


def server_url() -> str:
    if url := setting(URL_VARIABLE):
        return server_at(url, None).url
    return login.url if (login := stored_login()) else DEFAULT_URL


def signed_in() -> Server:
    url = server_url()
    if token := setting(TOKEN_VARIABLE) or stored_token(url):
        return server_at(url, token)
    elsewhere = f" The stored login is for {login.url}, and goes nowhere else." if (login := stored_login()) else ""
    raise NotSignedInError(f"Not signed in to {url}.{elsewhere} Run `pitbird login`, or set {TOKEN_VARIABLE}.")


def stored_token(url: str) -> str | None:
    login = stored_login()
    if not login or login.url != url:
        return None
    if not login.slot:
        return login.token
    import keyring

    with suppress(Exception):  # Each backend has errors of its own.
        if token := keyring.get_password(_SERVICE, login.account):
            return token
    raise NotSignedInError("The system keyring did not give the token. Unlock it, or run `pitbird login` again.")


def stored_login() -> Login | None:
    try:
        stored = json.loads(_file().read_bytes())
        if stored.pop("version") > _VERSION:
            raise InputError(f"{_file()} was written by a newer pitbird. Upgrade this one.", code="newer_format")
        if not all(isinstance(value, str) for value in stored.values()):
            raise ValueError
        return Login(**stored)
    except FileNotFoundError:
        return None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise DamagedLoginError(f"{_file()} is damaged. Run `pitbird logout`, and log in again.") from None


def store(url: str, token: str) -> Login:
    """Takes the place of the login before."""
    before, login = stored_login(), Login(url, slot=os.urandom(4).hex())
    if not _put_in_keyring(login, token):
        login = Login(url, token)
    fields = {name: value for name, value in login._asdict().items() if value}
    mask = os.umask(0o077)
    try:
        write_atomically(_file(), json.dumps({"version": _VERSION, **fields}) + "\n")
    finally:
        os.umask(mask)
    if before:
        _take_from_keyring(before)
    return login


def forget() -> Login | None:
    """The login that there was."""
    login = None
    with suppress(DamagedLoginError):
        login = stored_login()
    is_gone = not login or _take_from_keyring(login)
    _file().unlink(missing_ok=True)
    if not is_gone:
        raise NotSignedInError(f"Signed out, but the keyring may still hold the token. Remove its {_SERVICE} entry.")
    return login


def _put_in_keyring(login: Login, token: str) -> bool:
    import keyring

    with suppress(Exception):
        keyring.set_password(_SERVICE, login.account, token)
        # A keyring that is turned off takes anything, and keeps nothing.
        return keyring.get_password(_SERVICE, login.account) == token
    return False


def _take_from_keyring(login: Login) -> bool:
    if not login.slot:
        return True
    import keyring

    with suppress(Exception):
        if keyring.get_password(_SERVICE, login.account):
            keyring.delete_password(_SERVICE, login.account)
        return True
    return False


def _file() -> Path:
    return user_folder() / "login.json"
