"""The command that runs one test with the repository's own runner."""

import re
import shutil
from pathlib import Path, PurePosixPath

from pitbird.drills.defects import Defect, DefectClass
from pitbird.drills.seeders.languages import GO, GRAMMARS, PYTHON

_PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements*.txt", "Makefile")


def single_test_command(root: Path, defect: Defect) -> list[str] | None:
    """To be run in `root`. A hollow test's symbols are the test's name, then the classes around it."""
    path = PurePosixPath(defect.path)
    if defect.kind is not DefectClass.HOLLOW_TEST or not defect.symbols or path.suffix not in GRAMMARS:
        return None
    language, _ = GRAMMARS[path.suffix]
    code = defect.files[defect.path].decode(errors="replace")
    if language is PYTHON:
        return _python(root, path, code, defect.symbols[::-1])
    if language is GO:
        return _go(root, path, defect.symbols[0])
    return _javascript(root, path, code, defect.symbols[0])


def _settings(root: Path, *patterns: str) -> str:
    return "".join(file.read_text(errors="replace") for name in patterns for file in root.glob(name) if file.is_file())


def _python(root: Path, path: PurePosixPath, code: str, names: tuple[str, ...]) -> list[str]:
    python = "python" if shutil.which("python") else "python3"
    configured = (root / "pytest.ini").exists() or "pytest" in code + _settings(root, *_PYTHON_SETTINGS)
    if configured or len(names) == 1 or "TestCase" not in code:
        return [python, "-m", "pytest", "-q", "::".join((str(path), *names))]
    return [python, "-m", "unittest", ".".join((*path.with_suffix("").parts, *names))]


def _go(root: Path, path: PurePosixPath, name: str) -> list[str]:
    module = next((folder for folder in path.parents if (root / folder / "go.mod").exists()), PurePosixPath())
    inside = ["-C", str(module)] if module.parts else []
    return ["go", "test", *inside, "-count=1", "-run", f"^{name}$", f"./{path.parent.relative_to(module)}"]


def _javascript(root: Path, path: PurePosixPath, code: str, title: str) -> list[str] | None:
    pattern = re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", title) + "$"
    if "node:test" in code:
        return ["node", "--test", f"--test-name-pattern={pattern}", str(path)]
    evidence = code + _settings(root, "package.json")
    for runner, *arguments in (("vitest", "run"), ("jest", "--runTestsByPath")):
        if re.search(rf"\b{runner}\b", evidence):
            return ["npx", "--no", "--", runner, *arguments, str(path), f"--testNamePattern={pattern}"]
    return None
