"""A backup is one archive: a consistent copy of the database and, unless it is kept elsewhere, the key file."""

import json
import os
import shutil
import sqlite3
import time
import zipfile
import zlib
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from pitbird import __version__
from pitbird.db.sqlite import check_is_ours
from pitbird.errors import CannotTellError, ConflictError, InputError
from pitbird.server.storage import DATABASE_FILE, KEYS_FILE, MOVED_FILE, exclusive_use, require_database

FORMAT = 1

_LABEL = "backup.json"
# What SQLite keeps beside a database. An old one must never meet a restored database.
_DATABASE_FILES = tuple(DATABASE_FILE + end for end in ("-wal", "-shm", "-journal", ""))


def back_up(data: Path, archive: Path, *, with_key: bool) -> bool:
    """Whether the key is in it. The server may be running."""
    require_database(data)
    if archive.resolve() in [(data / name).resolve() for name in (*_DATABASE_FILES, KEYS_FILE)]:
        raise InputError(f"{archive} is the server's own file. Name a new one, such as pitbird-backup.zip.")
    with_key = with_key and (data / KEYS_FILE).exists()
    with TemporaryDirectory(dir=archive.absolute().parent, prefix=".pitbird-backup-") as scratch:
        copy, draft = Path(scratch, DATABASE_FILE), Path(scratch, "archive")
        key = _copy_with_its_key(data, copy, with_key)
        draft.touch(mode=0o600)
        with draft.open("r+b") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
                packed.writestr(_LABEL, json.dumps({"version": FORMAT, "pitbird": __version__}))
                packed.write(copy, DATABASE_FILE)
                if key:
                    packed.writestr(KEYS_FILE, key)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(archive)
    return with_key


def _copy_with_its_key(data: Path, copy: Path, with_key: bool) -> bytes | None:
    """A key that was rotated during the copy might not open it, so then the copy is made again."""
    while True:
        key = (data / KEYS_FILE).read_bytes() if with_key else None
        copy.unlink(missing_ok=True)
        try:
            with closing(sqlite3.connect(data / DATABASE_FILE)) as source:
                source.execute("VACUUM INTO ?", [str(copy)])
        except sqlite3.Error as error:
            raise CannotTellError(f"The database could not be copied: {error}.", code="backup_failed") from None
        if not key or key == (data / KEYS_FILE).read_bytes():
            return key


def restore(archive: Path, data: Path, *, replace: bool) -> Path | None:
    """Nothing in `data` changes until the archive has proved sound. Returns where its earlier content went."""
    with exclusive_use(data), TemporaryDirectory(dir=data, prefix=".restore-") as scratch:
        names = _unpack(archive, Path(scratch))
        replaced = dict.fromkeys([*_DATABASE_FILES, MOVED_FILE, *names])
        in_the_way = [data / name for name in replaced if (data / name).exists()]
        if in_the_way and not replace:
            raise ConflictError(f"{data} already holds a database or a key. --force moves them aside.", code="exists")
        aside = data / f"before-restore-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{os.urandom(2).hex()}"
        for path in in_the_way:
            aside.mkdir(mode=0o700, exist_ok=True)
            path.rename(aside / path.name)
        for name in names:
            Path(scratch, name).rename(data / name)
    return aside if in_the_way else None


def _unpack(archive: Path, folder: Path) -> list[str]:
    try:
        with zipfile.ZipFile(archive) as packed:
            if json.loads(packed.read(_LABEL))["version"] > FORMAT:
                raise InputError(f"{archive} was written by a newer pitbird. Upgrade this one.", code="invalid_file")
            names = [KEYS_FILE, DATABASE_FILE] if KEYS_FILE in packed.namelist() else [DATABASE_FILE]
            for name in names:
                (folder / name).touch(mode=0o600)
                with packed.open(name) as source, (folder / name).open("wb") as target:
                    shutil.copyfileobj(source, target)
                    target.flush()
                    os.fsync(target.fileno())
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError):
        raise InputError(f"{archive} is damaged, or is not a pitbird backup.", code="invalid_file") from None
    check_is_ours(folder / DATABASE_FILE, f"The database in {archive}")
    return names
