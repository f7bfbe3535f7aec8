from typing import Annotated, Any

from fastapi import Form, Response, UploadFile

from pitbird.api.calls import Caller
from pitbird.api.resources import IfMatch, resource_routes, with_etag
from pitbird.projects import files
from pitbird.projects.variables import VARIABLE, VariableView
from pitbird.schema.variables import MAX_FILE

router = resource_routes(VARIABLE)


@router.put("/{id}/file", response_model=VariableView)
async def upload_variable_file(
    call: Caller,
    response: Response,
    id: str,
    file: UploadFile,
    origins: Annotated[list[str] | None, Form()] = None,
    only_new: Annotated[bool, Form(description="Answer 409 if the id is taken.")] = False,
    if_match: IfMatch = None,
) -> Any:
    """Stores a text file of up to 512 KB as this variable, which is made if there is none."""
    content, settings = await file.read(MAX_FILE + 1), call.installation.settings
    saved = await call.write(
        files.upload, settings, id, file.filename or id, content, origins, only_new=only_new, if_match=if_match
    )
    return with_etag(response, saved)
