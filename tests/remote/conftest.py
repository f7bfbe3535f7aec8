import io
import sys

import keyring
import pytest

from pitbird.cli.main import run
from tests.support.command import Finished


@pytest.fixture(autouse=True)
def no_login_of_the_machine(monkeypatch):
    for name in ("PITBIRD_URL", "PITBIRD_TOKEN", "PITBIRD_TRIGGER_KEY", "NO_COLOR", "COLUMNS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    keyring.core.init_backend()


@pytest.fixture
def cli(monkeypatch, capfd):
    """The command in this process, which saves its start."""

    def call(*arguments, stdin="", env=None):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
            for name, value in (env or {}).items():
                patch.setenv(name, value)
            code = run(list(map(str, arguments)))
        done = Finished(code, *capfd.readouterr())
        assert "This is a bug" not in done.out + done.err, done.err
        return done

    def ok(*arguments, **options):
        done = call(*arguments, "--json", **options)
        assert done.code == 0, done
        return done.json

    call.ok = ok
    return call


@pytest.fixture
def owner(cli, api, monkeypatch):
    """The command, with an owner's token in the environment."""
    for name, value in api.env.items():
        monkeypatch.setenv(name, value)
    return cli
