"""The baselines that a selection of checks is compared with."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pitbird.checks import flow
from pitbird.checks.context import Prepared

if TYPE_CHECKING:
    from pitbird.drift.baselines import Baseline


def baselines_for(checks: Iterable[Prepared[Any]], folder: Path | None) -> Mapping[str, "Baseline"]:
    """Without a flow, the file is not read, so it can neither slow a run down nor stop it."""
    if folder is None or not any(check.probe is flow.probe for check in checks):
        return {}
    from pitbird.drift.baselines import load_baselines

    return load_baselines(folder)
