"""A newer `pitbird admin` beside a server that has not been upgraded yet."""

from contextlib import closing

import pytest
from alembic import command

from pitbird.db.postgres.seat import Seat
from pitbird.db.revisions import REVISIONS
from pitbird.db.schema import alembic_config, is_up_to_date
from pitbird.errors import ConflictError
from pitbird.server import storage


@pytest.mark.parametrize("is_cluster", [False, True])
def test_admin_migrates_only_once_the_older_server_has_stopped(postgres, tmp_path, monkeypatch, is_cluster):
    monkeypatch.setattr(storage, "_LOOKS_AT_A_STARTING_SERVER", 1)
    url = postgres.new_database() if is_cluster else None
    with closing(storage.without_keys(tmp_path, url)) as older:
        with older.store.migrating() as connection:
            command.upgrade(alembic_config(connection), REVISIONS[-2])
        server = Seat(url, is_shared=True) if is_cluster else storage.exclusive_use(tmp_path)
        with server, pytest.raises(ConflictError, match="Upgrade the server first"):
            storage.database_for_admin(tmp_path, url)
        assert older.store.revision() == REVISIONS[-2]
    with storage.database_for_admin(tmp_path, url) as database:
        assert is_up_to_date(database)
