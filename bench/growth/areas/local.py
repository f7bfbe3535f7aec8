"""Large manifests, bodies, chains of steps and pages, without a server."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from bench.growth.cases import Case, command
from bench.process import Cost
from tests.support.site import Site


def cases(folder: Path, scale: int) -> Iterator[Case]:
    with closing(Site()) as site:
        yield from _manifests(folder, 500 * scale)
        yield from _answers(folder, site, scale)


def _manifests(folder: Path, count: int) -> Iterator[Case]:
    def validate(monitor: Callable[[int], str], exits: int = 0) -> Callable[[], Cost]:
        (folder / "pitbird.yaml").write_text("monitors:\n" + "".join(f"  m{n}: {monitor(n)}\n" for n in range(count)))
        return command(folder, "validate", exits=exits)

    def with_a_secret(n: int) -> str:
        return f"{{http: {{url: 'https://shop.example/{n}', headers: {{X-Key: '${{S{n}}}'}}}}}}"

    def with_expectations(n: int) -> str:
        return f"{{http: 'https://shop.example/{n}', cron: '{n % 60} * * * *', expect: {{json: {{$.part{n}: ok}}}}}}"

    yield Case("Validate", "CLI", f"{count} monitors", validate(with_expectations))
    mistakes = validate(lambda n: f"{{ping: shop.example, timout: 5s, notify: team{n}}}", exits=2)
    yield Case("List mistakes", "CLI", f"{2 * count:,} mistakes", mistakes)
    (folder / ".env").write_text("".join(f"S{n}=p@ss/{n:08}\n" for n in range(count)))
    yield Case("Fill in secrets", "CLI", f"{count} secrets", validate(with_a_secret))
    (folder / ".env").unlink()
    (folder / "pitbird.yaml").write_text("include: team-*.yaml")
    for team in range(count // 10):
        monitors = "".join(f"  m{team}-{n}: {{ping: shop.example}}\n" for n in range(10))
        (folder / f"team-{team}.yaml").write_text(f"monitors:\n{monitors}")
    yield Case("Include files", "CLI", f"{count // 10} files", command(folder, "validate"))


def _answers(folder: Path, site: Site, scale: int) -> Iterator[Case]:
    def check(**monitor: Any) -> Callable[[], Cost]:
        (folder / "check.json").write_text(json.dumps({"monitors": {"it": monitor}}))
        return command(folder, "check", "-f", "check.json")

    body = json.dumps({"items": [{"id": n, "name": f"item {n}", "ok": True} for n in range(10_000 * scale)]})
    url, size = site.serve("/items", body), f"{len(body) / 1e6:.1f} MB"
    paths = {"$.items[*].ok": True} | {f"$.items[{n}].id": n for n in range(20)}
    yield Case("21 JSON paths", "CLI", size, check(http=url, expect={"json": paths}))
    patterns = [{"not_matches": rf"err(or)? {n}\d+"} for n in range(20)]
    yield Case("20 patterns", "CLI", size, check(http=url, expect={"body": patterns}))
    saves = {f"name{n}": f"$.items[{n}].name" for n in range(20)}
    yield Case("Save 20 values", "CLI", size, check(steps=[{"http": url, "save": saves}]))
    step = {"http": site.serve("/step", '{"token": "tok-123456"}'), "save": {"token": "$.token"}}
    yield Case("A chain", "CLI", f"{10 * scale} steps", check(steps=[step] * 10 * scale))
    script = site.serve("/part.js", "", headers={"Content-Type": "text/javascript"})
    scripts = "".join(f"<script async src={script}?{n}></script>" for n in range(30 * scale))
    page = site.serve("/", scripts + "<p>A row of <b>text</b></p>" * 1000 * scale)
    canary = command(folder, "canary", page, "--quick", "--browser", env={"PITBIRD_HOME": str(folder)})
    yield Case("A canary and its report", "CLI", f"{1000 * scale:,} rows, {30 * scale} scripts", canary, rounds=1)
