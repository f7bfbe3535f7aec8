"""What a drill has made or is about to make, and its answer. Kept in the user's state folder."""

import hashlib
import re
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from pitbird.drills.defects import DefectClass
from pitbird.drills.ledger import Row
from pitbird.errors import InputError
from pitbird.workspace import user_folder, write_atomically

VERSION = 1


class _Versioned(BaseModel):
    version: int = VERSION


class Address(BaseModel):
    """Where a repository is on its forge."""

    kind: Literal["github", "gitea"]
    url: str
    repository: str


class Place(BaseModel):
    path: str
    first: int
    last: int


class Answer(BaseModel):
    kind: DefectClass
    places: list[Place]
    symbols: list[str]
    rule: str
    diff: str
    """The defect alone, by which it is known again under another commit."""


class Drill(_Versioned):
    id: str
    started: str
    stage: Literal["busy", "waiting", "closed"] = "busy"
    """A busy drill whose lock is free has crashed."""
    project: str
    folder: Path
    ledger: Path
    remote: str | None
    forge: Address | None
    base: str
    base_tip: str
    worktree: Path
    origin: str = ""
    """The merged change that it grew from."""
    commit: str = ""
    branch: str = ""
    throwaway: str = ""
    is_published: bool = False
    pr: int | None = None
    merged_as: str = ""
    answer: Answer | None = None
    """None for a control."""
    outcome: Row | None = None
    is_recorded: bool = False
    false_alarm: bool | None = None
    """Set for a control that was reviewed."""

    @property
    def name(self) -> str:
        return f"PR #{self.pr}" if self.pr else f"branch {self.branch}" if self.branch else f"worktree {self.worktree}"

    @property
    def request(self) -> str:
        """All that a reviewer is told."""
        return f"review {self.name}"

    @property
    def file(self) -> Path:
        return state_folder() / f"{self.id}.json"

    def save(self) -> None:
        write_atomically(self.file, self.model_dump_json(indent=2))

    def lock(self) -> FileLock:
        return FileLock(self.file.with_suffix(".lock"), blocking=False)


def state_folder() -> Path:
    return user_folder("drills").resolve()


def default_ledger(project: str) -> Path:
    name = re.sub(r"[^\w.-]", "-", project.removesuffix(".git").rstrip("/").rpartition("/")[2])
    return state_folder() / f"{name}-{hashlib.sha256(project.encode()).hexdigest()[:8]}.md"


def load(file: Path) -> Drill:
    content = file.read_bytes()
    try:
        if _Versioned.model_validate_json(content).version > VERSION:
            raise InputError(f"{file} was written by a newer pitbird. Upgrade to read it.", code="newer_format")
        return Drill.model_validate_json(content)
    except ValidationError:
        raise InputError(f"{file} is damaged. Remove what it names by hand, and then the file.") from None


def drills_of(project: str | None, ledger: Path | None = None) -> list[Drill]:
    """Those of the project or the ledger, oldest first."""
    drills = sorted(map(load, state_folder().glob("*.json")), key=lambda drill: drill.started)
    return [drill for drill in drills if drill.project == project or drill.ledger == ledger]
