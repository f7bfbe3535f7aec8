"""Pull requests on GitHub and Gitea, whose APIs agree on nearly all that a drill needs."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

from pitbird.client.server import Server
from pitbird.client.wire import Answer, BrokenOff, Request, Wire
from pitbird.drills.repository import Repository
from pitbird.drills.state import Address
from pitbird.egress.messages import basic_auth
from pitbird.errors import InputError, NotAllowedError, NotSignedInError, UnavailableError

TOKEN_VARIABLES = {"github": ("GITHUB_TOKEN", "GH_TOKEN"), "gitea": ("GITEA_TOKEN",)}
_GITHUB_API = "https://api.github.com"
# The next version, 2026-03-10, no longer says which commit a PR was merged as.
_GITHUB_VERSION = "2022-11-28"
_PAUSES_S = (0.5, 2.0)
_MOST_PAGES = 40


@dataclass(frozen=True, slots=True)
class Pull:
    number: int
    title: str
    body: str
    author: str
    head: str
    is_open: bool
    merged_as: str


class Forge:
    def __init__(self, address: Address) -> None:
        self.address = address
        names = TOKEN_VARIABLES[address.kind]
        self._token = next(filter(None, (os.environ.get(name, "").strip() for name in names)), "")
        if not re.fullmatch(r"[!-~]+", self._token):
            raise NotSignedInError(f"Set {names[0]} to a token that may write to {address.repository}.")

    def signing_in(self, repository: Repository) -> Repository:
        """Git gets the token too if the remote is this forge, through its environment."""
        url = repository.url() or ""
        forge = "https://github.com" if self.address.url == _GITHUB_API else self.address.url
        if urlsplit(url)[:2] != urlsplit(forge)[:2]:
            return repository
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        variables = {"GIT_CONFIG_COUNT": str(first + 2)}
        # The empty value drops a header that a CI checkout has left in the configuration.
        for index, value in enumerate(["", ": ".join(basic_auth("x-access-token", self._token))], first):
            variables |= {f"GIT_CONFIG_KEY_{index}": f"http.{url}.extraHeader", f"GIT_CONFIG_VALUE_{index}": value}
        return replace(repository, credentials=variables)

    def may_merge_by_itself(self) -> bool:
        """Gitea always offers it. GitHub leaves the field out for a token that may not see it."""
        return self.address.kind == "gitea" or self._call("GET", "").get("allow_auto_merge") is not False

    def pull(self, number: int) -> Pull:
        return _pull(self._call("GET", f"/pulls/{number}"))

    def pulls(self, state: str) -> Iterator[Pull]:
        """The latest first."""
        order = "sort=recentupdate" if self.address.kind == "gitea" else "sort=updated&direction=desc"
        return map(_pull, self._listed(f"/pulls?state={state}&{order}&"))

    def was_reviewed(self, number: int) -> bool:
        reviews = self._call("GET", f"/pulls/{number}/reviews")
        return any(review["state"] not in ("PENDING", "REQUEST_REVIEW") for review in reviews)

    def subjects(self, number: int) -> list[str]:
        commits = self._listed(f"/pulls/{number}/commits?")
        return [commit["commit"]["message"].partition("\n")[0] for commit in commits]

    def open(self, title: str, head: str, base: str) -> int:
        return int(self._call("POST", "/pulls", {"title": title, "head": head, "base": base, "body": ""})["number"])

    def close(self, number: int) -> None:
        self._call("PATCH", f"/pulls/{number}", {"state": "closed"})

    def _listed(self, query: str) -> Iterator[Any]:
        """Gitea's links may name another host than the one that we reach it at, so only their presence is read."""
        for page in range(1, _MOST_PAGES + 1):
            answer = self._ask("GET", f"{query}per_page=50&limit=50&page={page}", None)
            yield from filter(None, json.loads(answer.body))
            if 'rel="next"' not in answer.headers.get("link", ""):
                return

    def _call(self, method: str, path: str, body: object = None) -> Any:
        return json.loads(self._ask(method, path, body).body)

    def _ask(self, method: str, path: str, body: object) -> Answer:
        server = Server(self.address.url, self._token)
        target = f"/repos/{quote(self.address.repository)}{path}"
        answer = _exchange(server, method, target, body)
        # A repository that was renamed. The token follows only within this API.
        moved = urljoin(server.url, answer.headers.get("location", ""))
        if answer.status in (301, 302, 307) and moved.startswith(f"{server.url}/"):
            target = moved.removeprefix(server.url)
            answer = _exchange(server, method, target, body)
        # Gitea learns of a pushed branch a moment later, and says 404 until then.
        passing = (404,) if method == "POST" else (0, 500, 502, 503, 504)
        for pause in _PAUSES_S:
            if answer.status in passing:
                time.sleep(pause)
                answer = _exchange(server, method, target, body)
        if 200 <= answer.status < 300 and answer.body.lstrip()[:1] in (b"{", b"["):
            return answer
        said = answer.body.decode(errors="replace").replace(self._token, "***")[:200].strip()
        message = f"{method} {server.url}{target.partition('?')[0]} gave {answer.status or 'no answer'}: {said}"
        kinds = {401: NotAllowedError, 403: NotAllowedError, 404: InputError}
        kind = UnavailableError if "rate limit" in said else kinds.get(answer.status, UnavailableError)
        raise kind(message, code="forge")


def find_forge(repository: Repository, kind: str | None, api: str | None) -> Address | None:
    """None for plain git. A token goes only to a host that is known or named as a forge."""
    url = repository.url() or ""
    found = re.fullmatch(r"(?:(https?://)|\w+://)?(?:[^@/]+@)?([^/:]+)(:\d+(?=/))?[:/]+(.*/)?([^/]+/[^/]+?)/?", url)
    if kind == "git" or not (found or kind or api):
        return None
    name = "/".join(re.split(r"[/:]", url.rstrip("/"))[-2:]).removesuffix(".git")
    site = ""
    if found and ":" in url:
        port = found[3] or "" if found[1] else ""
        site = f"{found[1] or 'https://'}{found[2]}{port}/{found[4] or ''}".rstrip("/")
    if not kind and site == "https://github.com":
        kind = "github"
    elif not kind and api:
        kind = "gitea" if api.rstrip("/").endswith("/api/v1") else "github"
    elif not kind and not (site and os.environ.get("GITEA_TOKEN") and _is_gitea(site)):
        return None
    if not url or not (api or site):
        raise InputError("A forge needs a git remote, and --forge-api if the remote's address does not name its host.")
    if api and not re.fullmatch(r"https?://[^@?#\s]+", api):
        raise InputError("--forge-api takes an http or https URL, without a password or a query.")
    if kind == "github":
        usual = _GITHUB_API if site == "https://github.com" else f"{site}/api/v3"
        return Address(kind="github", url=(api or usual).rstrip("/"), repository=name)
    return Address(kind="gitea", url=(api or f"{site}/api/v1").rstrip("/"), repository=name)


def _is_gitea(site: str) -> bool:
    answer = _exchange(Server(site), "GET", "/api/v1/version", None)
    return answer.status == 200 and answer.body.startswith(b'{"version"')


def _exchange(server: Server, method: str, target: str, body: object) -> Answer:
    headers = {
        "Accept": "application/json",
        "Content-Type": "application/json",
        "X-GitHub-Api-Version": _GITHUB_VERSION,
    }
    content = None if body is None else json.dumps(body).encode()
    answer = Answer()
    with closing(Wire(server)) as wire:
        try:
            answer.body = b"".join(wire.exchange(Request(method, target, False, 60.0, headers, content), answer))
        except BrokenOff as broken:
            return Answer(body=broken.why.encode())
    return answer


def _pull(facts: dict[str, Any]) -> Pull:
    # Once its branch is deleted, Gitea keeps the name only in the label.
    head = facts["head"]["label"] if facts["head"]["ref"].startswith("refs/pull/") else facts["head"]["ref"]
    return Pull(
        number=facts["number"],
        title=facts["title"],
        body=facts.get("body") or "",
        author=(facts.get("user") or {}).get("login", ""),
        head=head,
        is_open=facts["state"] == "open",
        merged_as=(facts.get("merged_at") and facts.get("merge_commit_sha")) or "",
    )
