"""HTTP checks as real fleets have them: each with its own name or headers, behind redirects, or under several CAs."""

import json
from collections.abc import Iterator
from pathlib import Path

import certifi

from bench.checks import serve
from bench.growth.cases import Case, command


def cases(folder: Path, scale: int) -> Iterator[Case]:
    count = 200 * scale
    with serve(folder / "plain", "http") as plain, serve(folder, "https") as secure:
        bundle = (folder / "ca.pem").read_text() + Path(certifi.where()).read_text()
        for name in ("system.pem", "company.pem"):
            (folder / name).write_text(bundle)
        shapes = {
            "HTTP, each with its own name": lambda n: f"http://shop{n}.localhost:{plain.port}/",
            "HTTP, each with its own headers": lambda n: {"url": plain.url, "headers": {"X-Shop": str(n)}},
            "HTTPS, with the system's 140 CAs": lambda n: secure.url,
            "HTTPS, half with a bundle of their own": lambda n: (
                {"url": secure.url, "ca_file": "company.pem"} if n % 2 else secure.url
            ),
        }
        for feature, http in shapes.items():
            manifest = {"monitors": {f"m{n}": {"http": http(n)} for n in range(count)}}
            (folder / "pitbird.json").write_text(json.dumps(manifest))
            check = command(folder, "check", "-f", "pitbird.json", env={"SSL_CERT_FILE": str(folder / "system.pem")})
            yield Case(feature, "`check`", f"{count:,} monitors", check)
