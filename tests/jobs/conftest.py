import pytest

from tests.jobs.office import Office


@pytest.fixture
def office(db, scope, tmp_path):
    office = Office(db, scope, tmp_path, max_queued=3, max_running=2)
    office.add_tests("a", "b")
    return office
