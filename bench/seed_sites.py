"""How often each class of defect finds a site in real code: `python -m bench.seed_sites [FOLDER [SEED]]`.

Fetches pinned packages into FOLDER with pip, npm and apt-get, and only ever reads them. Each module's first seed is
written to FOLDER/seeds-SEED, with a diff to read. Without FOLDER, nothing is kept.
"""

import difflib
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pitbird.drills.defects import Defect, DefectClass
from pitbird.drills.seeders import defects_in, is_test

WHEELS = (
    "tornado==6.4.2",
    "jsonschema==4.23.0",
    "passlib==1.7.4",
    "scrapy==2.12.0",
    "alembic==1.14.0",
    "joblib==1.4.2",
)
TARBALLS = ("zod@3.25.76", "fastify@5.2.1", "@reduxjs/toolkit@2.5.0", "ajv@8.17.1", "undici@6.21.1")
GO_SOURCE = "golang-1.19-src=1.19.8-2"
SUFFIXES = {"python": (".py",), "typescript": (".ts", ".tsx", ".js"), "go": (".go",)}
LEFT_OUT = {"dist", "vendor", "externals", "testdata", "cmd", "types", "locales", "build", "examples", "misc"}
MODULES = 30
SHORTEST = 100
TUNING_SEEDS = (1, 2)
PUBLISHED_SEED = 4


def fetch(folder: Path) -> None:
    downloads = folder / "downloads"
    downloads.mkdir(parents=True)
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    for command in (
        [*pip, "download", "--quiet", "--no-deps", "--only-binary=:all:", *WHEELS],
        ["npm", "pack", "--silent", "--ignore-scripts", "--no-update-notifier", *TARBALLS],
        ["apt-get", "download", GO_SOURCE],
    ):
        subprocess.run(command, cwd=downloads, check=True)
    for wheel in downloads.glob("*.whl"):
        shutil.unpack_archive(wheel, folder / "python", "zip")
    for tarball in downloads.glob("*.tgz"):
        shutil.unpack_archive(tarball, folder / "typescript" / tarball.stem, filter="data")
    subprocess.run(["dpkg", "-x", next(downloads.glob("*.deb")), folder / "debian"], check=True)
    (folder / "debian/usr/share/go-1.19/src").rename(folder / "go")


def modules(root: Path, *, tests: bool) -> list[str]:
    found = []
    for file in sorted(root.rglob("*")):
        path = file.relative_to(root)
        if file.suffix not in SUFFIXES[root.name] or LEFT_OUT & set(path.parts) or not file.is_file():
            continue
        if is_test(path.as_posix()) != tests or file.name.endswith(".d.ts") or (tests and "test" not in file.name):
            continue
        content = file.read_bytes()
        if content.count(b"\n") >= SHORTEST and b"DO NOT EDIT" not in content:
            found.append(path.as_posix())
    return found


def sample(paths: list[str], seed: int) -> list[str]:
    """Takes modules on which the seeders were tuned only when the others run out."""
    tuning: list[str] = []
    for tuning_seed in TUNING_SEEDS:
        tuning = random.Random(tuning_seed).sample(paths, MODULES)
        if seed == tuning_seed:
            return tuning
        paths = [path for path in paths if path not in tuning]
    return [*random.Random(seed).sample(paths, len(paths)), *tuning][:MODULES]


def keep(root: Path, defect: Defect, folder: Path) -> None:
    seeded = folder / defect.path
    seeded.parent.mkdir(parents=True, exist_ok=True)
    seeded.write_bytes(defect.files[defect.path])
    before, after = (file.read_text(errors="replace").splitlines(True) for file in (root / defect.path, seeded))
    seeded.with_name(seeded.name + ".diff").write_text("".join(difflib.unified_diff(before, after, defect.path)))


def report(root: Path, paths: list[str], kind: DefectClass, seed: int) -> None:
    found = 0
    for path in paths:
        whole = {path: [(1, sys.maxsize)]}
        if defect := next(defects_in(root, whole, kind, random.Random(f"{seed} {path}")), None):
            keep(root, defect, root.parent / f"seeds-{seed}" / root.name / kind.name.lower())
            found += 1
    print(f"{root.name:<11} {kind:<25} {found:>2} of {len(paths)}")


def main(folder: Path, seed: int) -> None:
    if not (folder / "go").exists():
        fetch(folder)
    for language in SUFFIXES:
        root = folder / language
        code, tests = modules(root, tests=False), modules(root, tests=True)
        for kind in DefectClass:
            report(root, sample(tests if kind is DefectClass.HOLLOW_TEST else code, seed), kind, seed)
        if seed not in TUNING_SEEDS:
            # Too rare for a sample of this size to show.
            report(root, code, DefectClass.DROPPED_ENTRY, seed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch).resolve()
        main(folder, int(sys.argv[2]) if sys.argv[2:] else PUBLISHED_SEED)
