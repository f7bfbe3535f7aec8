import pytest

from tests.manifests.rig import Commands


@pytest.fixture
def cli(api, capsys, monkeypatch):
    for name, value in api.env.items():
        monkeypatch.setenv(name, value)
    return Commands(capsys)
