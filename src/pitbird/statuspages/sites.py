"""Where each page is found: its address under /status/, and its domain. Visitors name no project."""

import re
import secrets
import unicodedata
from typing import NamedTuple

from sqlalchemy import ColumnElement, select

from pitbird.db.database import Tx
from pitbird.egress.urls import parse_url
from pitbird.installation.settings import Settings
from pitbird.statuspages.tables import domains, pages

PREFIX = "/status/"

_EASILY_READ = "bcdfghjkmnpqrstvwxz23456789"
_LONGEST_SLUG = 64


class Site(NamedTuple):
    page: int
    project: str
    address: str
    is_public: bool
    challenge: str
    domain: str | None
    """Only a verified one."""

    def url(self, settings: Settings) -> str:
        return f"{settings.public_url}{PREFIX}{self.address}"

    def best_url(self, settings: Settings) -> str:
        """For links that leave the page. The server's own host may be out of a customer's reach."""
        return f"https://{self.domain}" if self.domain and self.is_public else self.url(settings)


class Directory(NamedTuple):
    """All that can be shown to anybody."""

    by_address: dict[str, Site]
    by_domain: dict[str, Site | None]
    """None for a host that serves nothing."""


def where(tx: Tx, *conditions: ColumnElement[bool]) -> list[Site]:
    query = select(pages, domains.c.name).outerjoin(domains, domains.c.page == pages.c.page).where(*conditions)
    return [Site(*row) for row in tx.all(query)]


def of_page(tx: Tx, page: int) -> Site:
    return where(tx, pages.c.page == page)[0]


def at_address(tx: Tx, address: str) -> Site | None:
    found = where(tx, pages.c.address == address) if address == slug_of(address) else []
    return found[0] if found else None


def directory(tx: Tx) -> Directory:
    public = {site.page: site for site in where(tx, pages.c.is_public)}
    by_domain = {row.name: public.get(row.page) for row in tx.all(select(domains))}
    return Directory({site.address: site for site in public.values()}, by_domain)


def free_address(tx: Tx, page_id: str) -> str:
    """A second comer gets a random ending, which says nothing of either tenant."""
    address = stem = slug_of(page_id) or "status"
    while at_address(tx, address):
        address = f"{stem[: _LONGEST_SLUG - 5]}-{''.join(secrets.choice(_EASILY_READ) for _ in range(4))}"
    return address


def slug_of(text: str) -> str:
    """It never starts with `_`, which is where the files that all pages share are."""
    letters = "".join(char for char in unicodedata.normalize("NFKD", text.lower()) if not unicodedata.combining(char))
    return re.sub(r"[^a-z0-9._-]+", "-", letters).strip("._-")[:_LONGEST_SLUG].rstrip("._-")


def own_host(settings: Settings) -> str:
    return parse_url(settings.public_url).origin.host.rstrip(".")
