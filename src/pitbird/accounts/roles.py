"""The one table of who may do what."""

from enum import StrEnum
from functools import cache


class Role(StrEnum):
    """Each has the permissions of those before it."""

    VIEWER = "viewer"
    EDITOR = "editor"
    ADMIN = "admin"
    OWNER = "owner"

    def rank(self) -> int:
        return list(Role).index(self)


_READ_AND_EDIT = {"view": Role.VIEWER, "create": Role.EDITOR, "update": Role.EDITOR, "delete": Role.EDITOR}
_RUNNABLE = _READ_AND_EDIT | {"run": Role.EDITOR}

# For each resource and action, the least role that may.
PERMISSIONS: dict[str, dict[str, Role]] = {
    "monitor": _RUNNABLE | {"purge": Role.ADMIN},
    "baseline": {"view": Role.VIEWER, "promote": Role.EDITOR},
    "maintenance": _READ_AND_EDIT,
    "shared_steps": _READ_AND_EDIT,
    "test": _RUNNABLE,
    "job": _RUNNABLE,
    "playground": {"run": Role.EDITOR},
    "trigger_key": {"view": Role.ADMIN, "create": Role.ADMIN, "delete": Role.ADMIN},
    "requirement": _READ_AND_EDIT,
    "run": {"view": Role.VIEWER},
    "alert": {"view": Role.VIEWER, "update": Role.EDITOR},
    "notification": _READ_AND_EDIT | {"test": Role.EDITOR},
    "deployment": {"view": Role.VIEWER, "report": Role.EDITOR, "rollback": Role.EDITOR, "delete": Role.EDITOR},
    "variable": _READ_AND_EDIT | {"bind": Role.ADMIN},
    "tag": _READ_AND_EDIT,
    "guard": _READ_AND_EDIT,
    "status_page": _READ_AND_EDIT | {"publish": Role.ADMIN, "domain": Role.ADMIN},
    "status_incident": _READ_AND_EDIT,
    "subscriber": {"view": Role.ADMIN, "create": Role.ADMIN, "delete": Role.ADMIN},
    "location": {"view": Role.VIEWER, "create": Role.ADMIN, "update": Role.ADMIN, "delete": Role.ADMIN},
    "agent_token": {"view": Role.ADMIN, "create": Role.ADMIN, "delete": Role.ADMIN},
    "sre_incident": {"view": Role.VIEWER, "update": Role.EDITOR, "investigate": Role.EDITOR},
    "sre_investigation": {"view": Role.VIEWER, "investigate": Role.EDITOR},
    "sre_service": _READ_AND_EDIT,
    "sre_connector": _READ_AND_EDIT | {"investigate": Role.EDITOR},
    "model": {"view": Role.VIEWER, "use": Role.EDITOR},
    "event": {"view": Role.VIEWER},
    "metrics": {"view": Role.VIEWER},
    "token": {"view": Role.ADMIN, "create": Role.ADMIN, "delete": Role.ADMIN},
    "member": {"view": Role.VIEWER, "invite": Role.ADMIN, "update": Role.ADMIN, "delete": Role.ADMIN},
    "project": {"view": Role.VIEWER, "create": Role.ADMIN, "update": Role.ADMIN, "delete": Role.OWNER},
    "audit": {"view": Role.ADMIN},
}

ORGANISATION_WIDE = frozenset({"member:invite", "member:update", "member:delete", "project:create", "project:delete"})
"""These reach beyond one project, so no token has them, and no role in a project gives them."""


@cache
def permissions_of(role: Role) -> frozenset[str]:
    return frozenset(
        f"{resource}:{action}"
        for resource, actions in PERMISSIONS.items()
        for action, least in actions.items()
        if least.rank() <= role.rank()
    )


@cache
def permissions_in_project(role: Role, in_organisation: Role | None) -> frozenset[str]:
    wide = permissions_of(in_organisation) & ORGANISATION_WIDE if in_organisation else frozenset()
    return permissions_of(role) - ORGANISATION_WIDE | wide


def permission_on(kind: str, action: str) -> str:
    """For a kind of resource. Two have their permissions under the prefix of their routes."""
    return f"sre_{kind}:{action}" if kind in ("service", "connector") else f"{kind}:{action}"


def least_role_for(permission: str) -> Role:
    resource, _, action = permission.partition(":")
    return PERMISSIONS[resource][action]
