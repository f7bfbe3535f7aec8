"""Custom domains: the records to set, the proof of ownership, and which hosts may have a certificate."""

from typing import NamedTuple

from sqlalchemy import select

from pitbird.accounts import audit
from pitbird.accounts.scope import Scope
from pitbird.assertions.expect import Expect
from pitbird.checks import dns
from pitbird.checks.context import Context, Prepared
from pitbird.db.database import Tx
from pitbird.db.views import View
from pitbird.egress.urls import is_address
from pitbird.errors import ConflictError, NotFoundError, UnavailableError
from pitbird.installation.parts import Installation
from pitbird.installation.settings import Settings
from pitbird.projects import resources
from pitbird.reasons import Failure, Reason
from pitbird.references import References
from pitbird.schema.status_pages import domain_of
from pitbird.statuspages import sites
from pitbird.statuspages.events import DIRECTORY_CHANGED, topic_of
from pitbird.statuspages.sites import Site
from pitbird.statuspages.tables import domains, pages

_ANSWER_WITHIN_S = 8.0


class DnsRecord(View):
    type: str
    name: str
    value: str


class DomainView(View):
    name: str
    verified: bool
    records: list[DnsRecord]
    """The TXT record proves that the domain is yours. The other leads visitors to this server."""


class Claim(NamedTuple):
    name: str
    site: Site
    holder: Site | None
    """Another page that has verified it."""


def view_of(settings: Settings, site: Site, name: str) -> DomainView:
    host = sites.own_host(settings)
    kind = "AAAA" if ":" in host else "A" if is_address(host) else "CNAME"
    records = [_challenge_of(site, name), DnsRecord(type=kind, name=name, value=host)]
    return DomainView(name=name, verified=site.domain == name, records=records)


async def verify(installation: Installation, scope: Scope, page_id: str) -> DomainView:
    """A domain that has changed hands goes to its new owner, once the old one's record is gone."""
    claim = await installation.db.read(_claim_of, scope, installation.settings, page_id)
    ours = _challenge_of(claim.site, claim.name)
    if not await _is_published(installation, scope, ours):
        message = f"{ours.name} has no TXT record {ours.value!r}. A new record can take a while to be seen."
        raise ConflictError(message, code="not_verified")
    if claim.holder and await _is_published(installation, scope, _challenge_of(claim.holder, claim.name)):
        message = f"Another status page has {claim.name}. To move it here, remove the other TXT record of {ours.name}."
        raise ConflictError(message, code="domain_taken")
    return await installation.db.write(_grant, scope, installation.settings, page_id, claim)


def release(tx: Tx, page: int) -> None:
    tx.execute(domains.update().where(domains.c.page == page).values(page=None, changed_at=tx.now))
    tx.signal(topic_of(page))


def require_served(tx: Tx, host: str) -> None:
    """For a proxy that asks whether it should get a certificate."""
    try:
        name = domain_of(host)
    except ValueError:
        name = ""
    served = select(domains.c.name).join(pages, pages.c.page == domains.c.page).where(pages.c.is_public)
    if not tx.first(served.where(domains.c.name == name)):
        raise NotFoundError("status page at", host)


def _challenge_of(site: Site, name: str) -> DnsRecord:
    return DnsRecord(type="TXT", name=f"_pitbird-challenge.{name}", value=f"pitbird-verification={site.challenge}")


def _claim_of(tx: Tx, scope: Scope, settings: Settings, page_id: str) -> Claim:
    scope.require("status_page:domain")
    page = resources.get(tx, scope, "status_page", page_id)
    if not (name := page.definition.get("domain")):
        raise ConflictError(f"The status page {page_id!r} has no `domain`.", code="no_domain")
    if name == sites.own_host(settings):
        raise ConflictError(f"{name} is this server's own host. Choose another name.", code="own_host")
    holders = sites.where(tx, domains.c.name == name, pages.c.page != page.key)
    return Claim(name, sites.of_page(tx, page.key), holders[0] if holders else None)


async def _is_published(installation: Installation, scope: Scope, record: DnsRecord) -> bool:
    """It is a `dns` check, so the address policy holds. What the name server said is not passed on."""
    query = dns.Dns.model_validate(
        {"name": record.name, "type": "TXT", "server": installation.settings.domain_resolver}
    )
    expect = Expect.model_validate({"answers": {"contains": record.value}})
    network, http = installation.outlets.of(scope.organisation_name)
    context = Context(References(), network, http, installation.outlets.browsers, {})
    try:
        result = await dns.probe(Prepared("domain", query, expect, _ANSWER_WITHIN_S, None, dns.probe), context)
    except Failure as failure:
        if failure.reason is Reason.ASSERTION:
            return False
        raise UnavailableError(f"{record.name} could not be looked up: {failure.message}.", code="resolver") from None
    return result.reason is Reason.OK


def _grant(tx: Tx, scope: Scope, settings: Settings, page_id: str, claim: Claim) -> DomainView:
    present = _claim_of(tx, scope, settings, page_id)
    if (present.name, present.holder) != (claim.name, claim.holder):
        raise ConflictError("The domain changed while it was looked up. Try again.", code="stale")
    if claim.holder:
        release(tx, claim.holder.page)
    tx.execute(domains.delete().where(domains.c.name == claim.name))
    tx.execute(scope.insert(domains).values(name=claim.name, page=claim.site.page, changed_at=tx.now))
    audit.record(tx, scope, "status_page.domain_verified", page_id, domain=claim.name)
    tx.signal(DIRECTORY_CHANGED)
    tx.signal(topic_of(claim.site.page))
    return view_of(settings, sites.of_page(tx, claim.site.page), claim.name)
