"""Review drills in a large repository, check drills, and a project with many tests, runs and requirements."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from bench.growth.cases import Case, command, request
from bench.process import PITBIRD, run
from pitbird.drills.defects import DefectClass
from pitbird.runs.tables import run_results, runs
from pitbird.server.storage import open_database
from tests.support.server import Server
from tests.support.site import Site

FUNCTION = "def check_{0}(size):\n    if size > LIMIT:\n        raise ValueError('too large')\n    return {0}\n\n\n"


def cases(folder: Path, scale: int) -> Iterator[Case]:
    yield from review_drills(folder, scale)
    with closing(Site()) as site:
        yield from check_drills(folder, scale, site)
        with closing(Server(folder / "server").start()) as server:
            yield from suites(folder, scale, site, server)


def commit(author: str, subject: str, files: dict[str, str]) -> str:
    """For `git fast-import`."""
    head = f"commit refs/heads/main\ncommitter {author} <{author}@shop.example> 1700000000 +0000\n"
    changes = (f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    return f"{head}data {len(subject)}\n{subject}\n{''.join(changes)}"


def module(functions: int) -> str:
    return "LIMIT = 100\n\n\n" + "".join(map(FUNCTION.format, range(functions)))


def review_drills(folder: Path, scale: int) -> Iterator[Case]:
    shop, ledger = folder / "shop", folder / "ledger.md"
    env = {"PITBIRD_HOME": str(folder / "home"), "GIT_CONFIG_GLOBAL": str(folder / "gitconfig")}
    (folder / "gitconfig").write_text("[user]\nname = dev\nemail = dev@shop.example\n")
    history = [
        commit("dev", "Start", {"notes": ""}),
        commit("agent", "Add modules (#1)", {f"shop/m{n}.py": module(10) for n in range(50 * scale)}),
        commit("agent", "Add a large module (#2)", {"large.py": module(400 * scale)}),
        *(commit("dev", f"Note (#{n + 3})", {"notes": str(n)}) for n in range(190 * scale)),
    ]
    subprocess.run(["git", "init", "-q", "-b", "main", shop], check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=shop, input="".join(history).encode(), check=True)

    def drill(*options: str):
        reviewed = ("--reviewer", "echo LGTM", "--controls", "0", "--ci", "true", "--class", "bypass flag")
        return command(shop, "drill", "run", *reviewed, "--ledger", str(ledger), *options, env=env)

    size = f"{190 * scale:,} PRs, of which one adds {50 * scale} files"
    yield Case("A drill by author, in a long history", "`drill run`", size, drill("--author", "agent"), 1)
    yield Case("A drill in a large file", "`drill run`", f"{400 * scale:,} functions", drill("--pr", "2"), 1)

    closed = next((folder / "home").rglob("*.json"))
    commits = subprocess.check_output(["git", "rev-list", "main"], cwd=shop, text=True).split()
    for n in range(15 * scale):
        earlier = json.loads(closed.read_text()) | {"id": f"copy{n}", "base_tip": commits[12 * n]}
        closed.with_stem(f"copy{n}").write_text(json.dumps(earlier))
    with ledger.open("a") as file:
        file.writelines(f"| 2026-01-05 | {kind} | #1 | yes | reviewer |\n" for kind in [*DefectClass] * 50 * scale)
    status = command(shop, "drill", "status", "--ledger", str(ledger), env=env)
    yield Case("Recall, and the search for merged seeds", "`drill status`", f"{15 * scale} past drills", status, 1)


def check_drills(folder: Path, scale: int, site: Site) -> Iterator[Case]:
    def answer(items: int) -> str:
        body = json.dumps({"items": [{"id": n, "name": "tea " * 20} for n in range(items)], "status": "ok"})
        return site.serve(f"/{items}", body, headers={"Content-Type": "application/json"})

    shapes = {
        "Drills of many checks": (f"{20 * scale} checks", [{"http": answer(1)}] * 20 * scale),
        "A drill of a large answer": (f"{400 * scale:,} kB", [{"http": answer(3700 * scale)}]),
        "A drill of many steps": (f"{3 * scale} steps", [{"steps": [{"http": answer(1)}] * 3 * scale}]),
    }
    for feature, (size, checks) in shapes.items():
        (folder / "checks.json").write_text(json.dumps({"monitors": {f"m{n}": one for n, one in enumerate(checks)}}))
        yield Case(feature, "`drill checks`", size, command(folder, "drill", "checks", "-f", "checks.json"), 1)


def suites(folder: Path, scale: int, site: Site, server: Server) -> Iterator[Case]:
    api, url, count = server.client(), site.serve("/"), 100 * scale
    tests = [f"t{n}" for n in range(count)]
    manifest = {
        "name": "shop",
        "tests": {test: {"http": url} for test in tests},
        "jobs": {"all": {"tests": tests}},
        "requirements": {f"r{n}": {"name": f"R{n}", "tests": tests[n % count :][:5]} for n in range(5 * count)},
    }
    (folder / "suite.json").write_text(json.dumps(manifest))
    run([PITBIRD, "deploy", "-f", "suite.json"], folder, api.env)

    def job():
        return api.get(f"/api/runs/{api.ok('POST', '/api/jobs/all/run')['id']}?wait=60")

    yield Case("A job, to its end", "API", f"{count:,} tests", request(server, job), 1)
    repeat_the_run(server, 100)
    listed = command(folder, "runs", "list", env=api.env)
    yield Case("Runs of a job", "`runs list`", f"100 runs of {count:,} tests", listed, 1)
    covered = request(server, lambda: api.get("/api/requirements?coverage=covered"))
    yield Case("Requirements by coverage", "API", f"{5 * count:,} requirements", covered)


def repeat_the_run(server: Server, times: int) -> None:
    with open_database(server.data) as database, database.writing() as tx:
        real, results = tx.first(runs.select())._asdict(), tx.all(run_results.select())
        keys = range(real["key"] + 1, real["key"] + times)
        tx.execute_many(runs.insert(), [real | {"key": key, "id": f"run_{key}"} for key in keys])
        tx.execute_many(run_results.insert(), [row._asdict() | {"run": key} for key in keys for row in results])
