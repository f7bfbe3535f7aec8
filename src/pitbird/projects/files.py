"""Stores an uploaded file as a variable."""

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.errors import InputError
from pitbird.installation.settings import Settings
from pitbird.projects import editing, resources
from pitbird.projects.kinds import ResourceView
from pitbird.projects.variables import VARIABLE
from pitbird.schema.variables import text_of


def upload(
    tx: Tx,
    scope: Scope,
    settings: Settings,
    variable_id: str,
    name: str,
    content: bytes,
    origins: list[str] | None = None,
    *,
    only_new: bool = False,
    if_match: str | None = None,
) -> ResourceView:
    """Makes the variable if there is none. One that there is keeps its other settings."""
    scope.require("variable:update")
    try:
        body = {"id": variable_id, "file": name, "value": text_of(content)} | ({"origins": origins} if origins else {})
    except ValueError as error:
        raise InputError(f"The file {error}.", code="invalid") from None
    found = resources.find(tx, scope, VARIABLE.name, [variable_id]).get(variable_id)
    if only_new or (if_match is None and (not found or found.archived_at)):
        return editing.create(tx, scope, settings, VARIABLE, body)
    return editing.save(tx, scope, settings, editing.Edit("patch", VARIABLE, variable_id, body, if_match))
