"""`pitbird.baselines.json`: for each flow, the run that later ones are compared with."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from pydantic import PositiveInt, ValidationError, model_validator

from pitbird.drift.trace import Closed, Trace, digest
from pitbird.errors import InputError
from pitbird.fields import Id
from pitbird.workspace import user_folder, write_atomically

FILE_NAME = "pitbird.baselines.json"
FORMAT = 1


class Baseline(Closed):
    version: PositiveInt
    trace: Trace

    @model_validator(mode="after")
    def _has_passed(self) -> Self:
        if not self.trace.passed:
            raise ValueError("a failed run is never a baseline")
        return self


class _File(Closed):
    version: PositiveInt
    flows: dict[Id, Baseline]


def load_baselines(folder: Path) -> dict[str, Baseline]:
    """Those beside the manifest in `folder`."""
    path = folder / FILE_NAME
    if not path.exists():
        return {}
    try:
        data = json.loads(path.read_bytes())
        if isinstance(data, dict) and isinstance(data.get("version"), int) and data["version"] > FORMAT:
            raise InputError(f"{path} was written by a newer pitbird. Upgrade this one.", code="invalid_file")
        return _File.model_validate(data).flows
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{'.'.join(map(str, problem['loc'])) or 'the file'}: {problem['msg']}"
    except json.JSONDecodeError as error:
        is_conflict = "\n<<<<<<<" in "\n" + error.doc
        cause = f"line {error.lineno}: {'an unresolved merge conflict' if is_conflict else 'not valid JSON'}"
    except (ValueError, RecursionError):
        cause = "not JSON in UTF-8"
    advice = "Restore it, or delete it and run `pitbird baseline`."
    raise InputError(f"{path} is damaged ({cause}). {advice}", code="invalid_file")


def save_baselines(folder: Path, traces: Mapping[str, Trace]) -> dict[str, Baseline]:
    """Saves each as its flow's next version, and keeps the other flows' baselines."""
    from filelock import FileLock

    path = (folder / FILE_NAME).resolve()
    with FileLock(user_folder("locks") / digest(str(path))):
        flows = load_baselines(folder)
        for flow_id, trace in traces.items():
            flows[flow_id] = Baseline(version=flows[flow_id].version + 1 if flow_id in flows else 1, trace=trace)
        write_atomically(path, as_file(flows))
    return flows


def as_file(flows: Mapping[str, Baseline]) -> str:
    content = _File(version=FORMAT, flows=dict(sorted(flows.items())))
    return content.model_dump_json(indent=2, exclude_none=True) + "\n"
