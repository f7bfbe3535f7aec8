"""Files that belong to a requirement. They are no part of its definition, so a deploy never touches them."""

import re
import unicodedata
from collections.abc import Sequence
from hashlib import sha256

from sqlalchemy import func, select

from pitbird.accounts import audit
from pitbird.accounts.scope import Scope
from pitbird.db.database import AnyRow, Tx
from pitbird.db.paging import Page, PageRequest, fetch_page
from pitbird.db.tables import new_id
from pitbird.db.views import Moment, View
from pitbird.errors import ConflictError, InputError, NotFoundError
from pitbird.installation.settings import Settings
from pitbird.projects import resources
from pitbird.projects.tables import resources as resource_rows
from pitbird.requirements.tables import documents

MAX_SIZE, MAX_SIZE_IN_A_PROJECT = 10_000_000, 1_000_000_000
MOST_DOCUMENTS = 50

_LONGEST_NAME = 255
_UNFIT = ("Cc", "Cs", "Zl", "Zp")
_TURNS_TEXT_AROUND = re.compile(r"[\u202a-\u202e\u2066-\u2069]")
_ABOUT = [column for column in documents.c if column is not documents.c.content]


class DocumentView(View):
    id: str
    name: str
    size: int
    """In bytes."""
    sha256: str
    created_at: Moment
    created_by: str


def upload(tx: Tx, scope: Scope, requirement_id: str, file_name: str, content: bytes) -> DocumentView:
    scope.require("requirement:update")
    requirement, name = resources.get(tx, scope, "requirement", requirement_id), _name_in(file_name)
    if not 0 < len(content) <= MAX_SIZE:
        raise InputError("The file is larger than 10 MB." if content else "The file is empty.", code="invalid")
    if counts(tx, scope, [requirement.key]).get(requirement.key, 0) >= MOST_DOCUMENTS:
        raise ConflictError(f"A requirement can have {MOST_DOCUMENTS} documents. Remove one.", code="too_many")
    if (tx.scalar(scope.select(documents, func.sum(documents.c.size))) or 0) + len(content) > MAX_SIZE_IN_A_PROJECT:
        raise ConflictError("A project's documents hold at most 1 GB in all. Remove some.", code="too_many")
    about = {"id": new_id("doc"), "name": name, "size": len(content), "sha256": sha256(content).hexdigest()}
    view = DocumentView.model_validate(about | {"created_at": tx.now, "created_by": scope.actor.name})
    tx.execute(scope.insert(documents).values(**dict(view), requirement=requirement.key, content=content))
    audit.record(tx, scope, "document.uploaded", view.id, name=name, requirement=requirement.id)
    return view


def list_page(tx: Tx, scope: Scope, requirement_id: str, wanted: PageRequest) -> Page[DocumentView]:
    query = scope.select(documents, *_ABOUT).where(documents.c.requirement == _key_of(tx, scope, requirement_id))
    rows, cursor = fetch_page(tx, query, documents.c.key, wanted)
    return Page(items=[DocumentView.model_validate(row) for row in rows], next=cursor)


def download(tx: Tx, scope: Scope, requirement_id: str, document_id: str) -> tuple[str, bytes]:
    """Its name and content."""
    row = _get(tx, scope, requirement_id, document_id)
    return row.name, tx.scalar(scope.select(documents, documents.c.content).where(documents.c.key == row.key))


def remove(tx: Tx, scope: Scope, requirement_id: str, document_id: str) -> None:
    scope.require("requirement:update")
    row = _get(tx, scope, requirement_id, document_id)
    tx.execute(scope.delete(documents).where(documents.c.key == row.key))
    audit.record(tx, scope, "document.deleted", row.id, name=row.name, requirement=requirement_id)


def counts(tx: Tx, scope: Scope, keys: Sequence[int]) -> dict[int, int]:
    """For at most a page of requirements."""
    query = scope.select(documents, documents.c.requirement, func.count()).group_by(documents.c.requirement)
    return {row[0]: row[1] for row in tx.all(query.where(documents.c.requirement.in_(keys)))}


def prune(tx: Tx, settings: Settings) -> bool:
    """Those of requirements that were archived long ago. One at a time, since each may be large."""
    long_gone = resource_rows.c.archived_at < tx.now - settings.retention
    key = tx.scalar(select(documents.c.key).join(resource_rows).where(long_gone).limit(1))
    return bool(key and tx.execute(documents.delete().where(documents.c.key == key)).rowcount)


def _key_of(tx: Tx, scope: Scope, requirement_id: str) -> int:
    """An archived requirement's documents can still be fetched and removed."""
    return resources.get(tx, scope, "requirement", requirement_id, archived_too=True).key


def _get(tx: Tx, scope: Scope, requirement_id: str, document_id: str) -> AnyRow:
    its_own = (documents.c.requirement == _key_of(tx, scope, requirement_id), documents.c.id == document_id)
    if not (row := tx.first(scope.select(documents, *_ABOUT).where(*its_own))):
        raise NotFoundError("document", document_id)
    return row


def _name_in(file_name: str) -> str:
    """Without any folders, so that whoever saves a download under it stays where they are."""
    name = unicodedata.normalize("NFC", re.split(r"[/\\]", file_name)[-1]).strip()
    is_unfit = _TURNS_TEXT_AROUND.search(name) or any(unicodedata.category(char) in _UNFIT for char in name)
    if is_unfit or not name.strip(".") or len(name) > _LONGEST_NAME:
        raise InputError(f"A file's name takes 1 to {_LONGEST_NAME} printable characters.", code="invalid")
    return name
