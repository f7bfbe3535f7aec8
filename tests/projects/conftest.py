import pytest

from tests.projects.rig import Person


@pytest.fixture
def admin(db, scope):
    return Person(db, scope, "admin", "admin")


@pytest.fixture
def editor(db, scope):
    return Person(db, scope, "editor", "editor")
