"""Organisations, which only the operator makes, and their projects."""

from sqlalchemy import ColumnElement, func, select

from pitbird.accounts import audit
from pitbird.accounts.names import Name
from pitbird.accounts.scope import ACCESS_CHANGED, Scope, system_scope
from pitbird.accounts.tables import members, organisations, projects, tokens
from pitbird.db.database import Tx
from pitbird.db.paging import Page, PageRequest, fetch_page
from pitbird.db.tables import new_id
from pitbird.db.views import Moment, View
from pitbird.errors import ConflictError, NotFoundError
from pitbird.fields import Model

DEFAULT_NAME = "default"
MOST_PROJECTS = 200

IS_NOT_DELETED = projects.c.deleted_at.is_(None)

_PROJECTS = select(projects, organisations.c.name.label("organisation_name")).join(organisations).where(IS_NOT_DELETED)


class ProjectName(Model):
    name: Name


class ProjectView(View):
    id: str
    name: str
    organisation_id: str
    organisation_name: str
    is_first: bool
    """An organisation's first project cannot be deleted."""
    created_at: Moment


def ensure_project(tx: Tx, organisation: str = DEFAULT_NAME, project: str | None = None) -> Scope:
    """By their names, in any case. Makes what is missing. Without a name it is the first project, renamed or not."""
    owner = tx.scalar(select(organisations.c.id).where(organisations.c.folded_name == organisation.casefold()))
    if not owner:
        owner = new_id("org")
        tx.execute(organisations.insert().values(id=owner, created_at=tx.now, **_named(organisation)))
        _add_project(tx, owner, DEFAULT_NAME, is_first=True)
    wanted = projects.c.folded_name == project.casefold() if project else projects.c.is_first
    return system_scope(tx, _find(tx, owner, wanted) or _add_project(tx, owner, project or DEFAULT_NAME))


def project_named(tx: Tx, organisation: str, project: str) -> Scope:
    names = organisations.c.folded_name == organisation.casefold(), projects.c.folded_name == project.casefold()
    if not (found := tx.first(_PROJECTS.where(*names))):
        raise NotFoundError("project", project)
    return system_scope(tx, found.id)


def list_projects(tx: Tx, scope: Scope, wanted: PageRequest) -> Page[ProjectView]:
    """For a person, those of all their organisations. For a token, its own."""
    scope.require("project:view")
    theirs = select(members.c.organisation_id).where(members.c.user_id == scope.person)
    within_reach = projects.c.organisation_id.in_(theirs) if scope.session else projects.c.id == scope.project
    rows, cursor = fetch_page(tx, _PROJECTS.where(within_reach), projects.c.id, wanted)
    return Page(items=[ProjectView.model_validate(row) for row in rows], next=cursor)


def create_project(tx: Tx, scope: Scope, wanted: ProjectName) -> ProjectView:
    scope.require("project:create")
    ours = select(func.count()).where(projects.c.organisation_id == scope.organisation, IS_NOT_DELETED)
    if tx.scalar(ours) >= MOST_PROJECTS:
        raise ConflictError(f"An organisation can have {MOST_PROJECTS} projects.", code="too_many")
    _check_is_free(tx, scope, wanted.name)
    made = _add_project(tx, scope.organisation, wanted.name)
    audit.record(tx, scope.moved_to(made), "project.created", made, name=wanted.name)
    return project_view(tx, made)


def rename_project(tx: Tx, scope: Scope, project: str, wanted: ProjectName) -> ProjectView:
    scope.require("project:update")
    is_within_reach = project == scope.project or scope.may("project:create")
    if not (is_within_reach and _find(tx, scope.organisation, projects.c.id == project)):
        raise NotFoundError("project", project)
    _check_is_free(tx, scope, wanted.name, projects.c.id != project)
    tx.execute(projects.update().where(projects.c.id == project).values(_named(wanted.name)))
    audit.record(tx, scope.moved_to(project), "project.renamed", project, name=wanted.name)
    return project_view(tx, project)


def mark_deleted(tx: Tx, scope: Scope, project: str, name: str) -> None:
    """Ends all access to it, and frees its name. What it holds is for the caller to archive."""
    scope.require("project:delete")
    found = tx.first(_PROJECTS.where(projects.c.organisation_id == scope.organisation, projects.c.id == project))
    if not found:
        raise NotFoundError("project", project)
    if found.is_first:
        raise ConflictError("An organisation's first project cannot be deleted.", code="first_project")
    if name.strip().casefold() != found.folded_name:
        raise ConflictError(f"To delete this project, give its name: {found.name}.", code="not_confirmed")
    # No folded name has a capital.
    tx.execute(projects.update().filter_by(id=project).values(deleted_at=tx.now, folded_name=f"Deleted {project}"))
    tx.execute(tokens.update().filter_by(project_id=project, revoked_at=None).values(revoked_at=tx.now))
    audit.record_for_organisation(tx, scope.organisation, scope.actor, "project.deleted", project, name=found.name)
    tx.signal(ACCESS_CHANGED)


def project_view(tx: Tx, project: str) -> ProjectView:
    return ProjectView.model_validate(tx.execute(_PROJECTS.where(projects.c.id == project)).one())


def _named(name: str) -> dict[str, str]:
    return {"name": name, "folded_name": name.casefold()}


def _find(tx: Tx, organisation: str, *conditions: ColumnElement[bool]) -> str | None:
    ours = select(projects.c.id).where(projects.c.organisation_id == organisation, IS_NOT_DELETED)
    found: str | None = tx.scalar(ours.where(*conditions))
    return found


def _check_is_free(tx: Tx, scope: Scope, name: str, *conditions: ColumnElement[bool]) -> None:
    if _find(tx, scope.organisation, projects.c.folded_name == name.casefold(), *conditions):
        raise ConflictError(f"The name {name!r} is taken.", code="exists")


def _add_project(tx: Tx, organisation: str, name: str, *, is_first: bool = False) -> str:
    made = new_id("prj")
    values = {"id": made, "organisation_id": organisation, "is_first": is_first, "created_at": tx.now}
    tx.execute(projects.insert().values(values | _named(name)))
    return made
