from typing import Annotated

from fastapi import Query, Response, UploadFile

from pitbird.api.attachments import attachment, described_as
from pitbird.api.calls import Caller
from pitbird.api.resources import resource_routes
from pitbird.db.paging import Page, PageRequest
from pitbird.requirements import documents
from pitbird.requirements.documents import MAX_SIZE, DocumentView
from pitbird.requirements.kind import REQUIREMENT

router = resource_routes(REQUIREMENT)

_ROOM_FOR_THE_FORM = 100_000
_BYTES = "application/octet-stream"


@router.get("/{id}/documents")
async def list_documents(call: Caller, id: str, wanted: Annotated[PageRequest, Query()]) -> Page[DocumentView]:
    return await call.read(documents.list_page, id, wanted)


@router.post("/{id}/documents", status_code=201, max_body_size=MAX_SIZE + _ROOM_FOR_THE_FORM)
async def upload_document(call: Caller, id: str, file: UploadFile) -> DocumentView:
    return await call.write(documents.upload, id, file.filename or "", await file.read(MAX_SIZE + 1))


@router.get("/{id}/documents/{document_id}", **described_as(_BYTES))
async def download_document(call: Caller, id: str, document_id: str) -> Response:
    return attachment(*await call.read(documents.download, id, document_id), _BYTES)


@router.delete("/{id}/documents/{document_id}", status_code=204)
async def delete_document(call: Caller, id: str, document_id: str) -> None:
    await call.write(documents.remove, id, document_id)
