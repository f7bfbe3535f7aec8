"""The files of one manifest, read as a whole. Each mistake goes to the file that it is in."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path, PurePath
from typing import Any

from pitbird.errors import InputError
from pitbird.schema.document import MAX_BYTES, Document, DocumentError, Place
from pitbird.schema.tags import tag_id
from pitbird.units import format_size

MOST_FILES, DEEPEST = 1000, 10

_ONLY_IN_THE_MAIN_FILE = ("name", "defaults")
_GLOB = re.compile(r"[*?\[]")


class Sources:
    def __init__(self, path: Path, sections: Sequence[str]) -> None:
        main = Document(path, refuse_tokens=True)
        self.documents = [main]
        self.is_whole = True
        """False if a file is missing or unreadable, so that ids may only seem to be missing."""
        self.data: dict[str, Any] = dict(entries_of(main.data)) | {name: {} for name in (*sections, "external")}
        """Of all the files, not yet validated."""
        self._unreadable: list[str] = []
        self._homes: dict[tuple[str, str], tuple[Document, str]] = {}
        self._seen, self._size = {path.resolve()}, main.size
        self._include_from(main, (path.resolve(),))
        for document in self.documents:
            self._take(document, sections)

    @property
    def problem_count(self) -> int:
        return sum(len(document.problems) for document in self.documents)

    def add_problem(self, place: Place, message: str) -> None:
        if len(place) > 1 and (home := self._homes.get(_identity(str(place[0]), str(place[1])))):
            home[0].add_problem((place[0], home[1], *place[2:]), message)
        else:
            self.documents[0].add_problem(place, message)

    def faulty_entries(self) -> set[tuple[str, str]]:
        """The section and id of each entry with a mistake. Empty if a mistake lies elsewhere: it may affect all."""
        places = [problem.place[:2] for document in self.documents for problem in document.problems]
        entries = {(str(place[0]), str(place[1])) for place in places if len(place) == 2}
        are_confined = all(len(place) == 2 for place in places) and all(
            _identity(*one) in self._homes for one in entries
        )
        return entries if are_confined and self.is_whole else set()

    def may_hold(self, part: str) -> bool:
        return any(document.may_hold(part) for document in self.documents)

    def raise_problems(self, code: str = "invalid_file") -> None:
        found = [DocumentError(one.path, one.problems).message for one in self.documents if one.problems]
        if found or self._unreadable:
            raise InputError("\n".join(found + self._unreadable), code=code)

    def _include_from(self, document: Document, above: tuple[Path, ...]) -> None:
        for place, pattern in _patterns_in(document):
            try:
                paths = _matches(document.path.parent, pattern)
            except (ValueError, OSError) as error:
                self._give_up(document, place, str(error))
                continue
            for path in paths:
                real = path.resolve()
                # A glob such as *.yaml may well match the file that it stands in.
                if real in above and not _GLOB.search(pattern):
                    circle = [one.name for one in (*above[above.index(real) :], real)]
                    document.add_problem(place, f"goes in a circle: {' -> '.join(circle)}")
                elif real not in self._seen:
                    if limit := self._limit_passed(path, len(above)):
                        return self._give_up(document, place, limit)
                    self._read(path, (*above, real))
        return None

    def _limit_passed(self, path: Path, depth: int) -> str | None:
        if depth > DEEPEST:
            return f"includes are nested more than {DEEPEST} deep"
        if len(self._seen) >= MOST_FILES:
            return f"a manifest takes at most {MOST_FILES:,} files"
        if self._size + path.stat().st_size > MAX_BYTES:
            return f"the files are larger than {format_size(MAX_BYTES)} in all"
        return None

    def _read(self, path: Path, chain: tuple[Path, ...]) -> None:
        self._seen.add(chain[-1])
        self._size += path.stat().st_size
        try:
            document = Document(path, refuse_tokens=True)
        except InputError as error:
            self._unreadable.append(error.message)
            self.is_whole = False
            return
        self.documents.append(document)
        for key in _ONLY_IN_THE_MAIN_FILE:
            if key in entries_of(document.data):
                document.add_problem((key,), f"holds for the whole manifest, so it belongs in {self.documents[0].path}")
        self._include_from(document, chain)

    def _give_up(self, document: Document, place: Place, why: str) -> None:
        document.add_problem(place, why)
        self.is_whole = False

    def _take(self, document: Document, sections: Sequence[str]) -> None:
        data = entries_of(document.data)
        for section in sections:
            for key, entry in entries_of(data.get(section)).items():
                first, spelling = self._homes.setdefault(_identity(section, key), (document, key))
                if first is document:
                    self.data[section][key] = entry
                else:
                    line = first.line_of((section, spelling))
                    document.add_problem((section, key), f"is also defined at {first.path}:{line}")
        for section, ids in entries_of(data.get("external")).items():
            self.data["external"].setdefault(section, []).extend(ids if isinstance(ids, list) else [ids])


def entries_of(value: Any) -> dict[str, Any]:
    """Of data that is not yet validated, and so may be no map."""
    return value if isinstance(value, dict) else {}


def _identity(section: str, key: str) -> tuple[str, str]:
    return section, tag_id(key) if section == "tags" else key


def _patterns_in(document: Document) -> Iterator[tuple[Place, str]]:
    written = entries_of(document.data).get("include")
    for position, pattern in enumerate(written if isinstance(written, list) else [written]):
        if pattern and isinstance(pattern, str):
            yield ("include", position) if isinstance(written, list) else ("include",), pattern


def _matches(folder: Path, pattern: str) -> list[Path]:
    """Raises ValueError. Finding nothing is a mistake, since a deploy would remove what the files hold."""
    if PurePath(pattern).is_absolute() or "://" in pattern:
        raise ValueError("expected a path that is relative to this file")
    if "\\" in pattern:
        raise ValueError("write a path with /, also on Windows")
    if os.path.isfile(folder / pattern):  # noqa: PTH113 (Path's raises for a long name)
        return [folder / pattern]
    if os.path.isdir(folder / pattern):  # noqa: PTH112
        raise ValueError(f"is a folder; name its files, as in {pattern.rstrip('/')}/*.yaml")
    if not _GLOB.search(pattern):
        raise ValueError(f"there is no file {folder / pattern}")
    named = PurePath(pattern).parts
    found = (
        path
        for path in folder.glob(pattern)
        if path.is_file() and not any(part[0] == "." and part not in named for part in path.relative_to(folder).parts)
    )
    if not (paths := sorted(islice(found, MOST_FILES + 1))):
        raise ValueError(f"no file matches {folder / pattern}")
    return paths
