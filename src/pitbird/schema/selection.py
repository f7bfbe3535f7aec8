"""Which of a manifest's checks a command means."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from pitbird.checks.context import Prepared
from pitbird.checks.engine import prepare
from pitbird.checks.flow.sharing import expand
from pitbird.checks.types import Check
from pitbird.errors import InputError
from pitbird.references import References
from pitbird.schema.manifest import Manifest
from pitbird.schema.tags import tag_id


def select(manifest: Manifest, ids: Sequence[str] = (), tags: Sequence[str] = ()) -> dict[str, Check]:
    """Those named and those with any of the tags, in the manifest's order; without either, the active monitors."""
    checks: dict[str, Check] = {**manifest.monitors, **manifest.tests}
    for check_id in ids:
        if check_id not in checks:
            is_file = check_id.endswith((".yaml", ".yml", ".json"))
            hint = " Name a manifest with -f." if is_file else _hint(check_id, list(checks))
            raise InputError(f"There is no monitor or test {check_id!r}.{hint}", code="no_checks")
    active = {check_id: m for check_id, m in manifest.monitors.items() if not m.paused and m.heartbeat is None}
    if not ids and not tags:
        if not active:
            raise InputError(
                "Nothing to run: there is no active monitor. Tests and paused monitors run only when selected.",
                code="no_checks",
            )
        return dict(active)
    chosen = set(ids)
    for tag in tags:
        chosen |= _tagged(tag, {**active, **manifest.tests})
    return {check_id: check for check_id, check in checks.items() if check_id in chosen}


def prepare_all(manifest: Manifest, checks: Mapping[str, Check], references: References) -> list[Prepared[Any]]:
    """Raises one InputError that lists every check which cannot run, before any has."""
    prepared, errors = [], []
    for check_id, check in checks.items():
        try:
            prepared.append(
                prepare(check_id, with_shared_steps(check_id, check, manifest), references, manifest.defaults)
            )
        except InputError as error:
            errors.append(error)
    if errors:
        raise InputError("\n".join(error.message for error in errors), code=errors[0].code)
    return prepared


def with_shared_steps(check_id: str, check: Check, manifest: Manifest) -> Check:
    if check.flow is None:
        return check
    try:
        return check.model_copy(update={"flow": expand(check.flow, manifest.shared_steps)})
    except ValueError as error:
        raise InputError(f"{check_id}: {error}", code="invalid_value") from None


def _tagged(tag: str, checks: Mapping[str, Check]) -> set[str]:
    found = {check_id for check_id, check in checks.items() if tag_id(tag) in map(tag_id, check.tags)}
    if not found:
        known = sorted({known for check in checks.values() for known in check.tags})
        raise InputError(f"No active monitor or test has the tag {tag!r}.{_hint(tag, known)}", code="no_checks")
    return found


def _hint(wanted: str, known: list[str]) -> str:
    nearest = get_close_matches(wanted, known, n=1)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""
