"""What visitors reach behind `status_pages_front`: private pages, and the forms of subscriptions."""

import asyncio
import math
from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.routing import APIRoute
from starlette.types import Receive, Scope, Send

from pitbird.api.accounts_cookies import Visiting
from pitbird.api.calls import Installed, credentials_of
from pitbird.api.errors import status_of
from pitbird.api.limits import spend
from pitbird.api.status_pages_front import ON_ITS_DOMAIN, Reply
from pitbird.errors import NotFoundError, PitbirdError, TooManyError, UnavailableError
from pitbird.statuspages import documents, domains, snapshots, subscribing
from pitbird.statuspages.cache import PageCache
from pitbird.statuspages.documents import Document
from pitbird.statuspages.sites import PREFIX
from pitbird.statuspages.views import Snapshot

_LARGEST_FORM = 10_000


class _Shown(Response):
    def __init__(self, document: Document, status: int = 200) -> None:
        super().__init__(status_code=status)
        self._document = document

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        added = [header for header in self.raw_headers if header[0] != b"content-length"]
        await Reply(self._document, self.status_code, added)(scope, receive, send)


class _ForPeople(APIRoute):
    """Its errors are pages."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def answer(request: Request) -> Response:
            try:
                return await handle(request)
            except PitbirdError as error:
                return await _page_of(request, error)

        return answer


router = APIRouter()
pages = APIRouter(prefix=PREFIX + "{address}", route_class=_ForPeople, include_in_schema=False)


@router.get("/api/status-domains/ask", tags=["status_pages"], response_class=Response)
async def ask_for_status_domain(
    request: Request, installation: Installed, domain: Annotated[str, Query(max_length=300)]
) -> None:
    """For Caddy's on-demand TLS: 200 if the domain is verified and its page is public, and else 404."""
    spend(request)
    await installation.db.read(domains.require_served, domain)


@pages.post("/subscribe", max_body_size=_LARGEST_FORM)
async def subscribe(
    request: Request,
    installation: Installed,
    visitor: Visiting,
    address: str,
    email: Annotated[str, Form()] = "",
    webhook: Annotated[str, Form()] = "",
) -> Response:
    await _public(request)  # A page that is not there must not take a turn at the one writer.
    if webhook:
        contact = await subscribing.by_webhook(installation, address, visitor.address, webhook)
        text = "Keep this secret, which is shown only once. It signs every request, as Standard Webhooks specifies."
        return await _notice(request, "Your webhook is subscribed", text, secret=contact.secret, token=contact.token)
    await installation.db.write(subscribing.by_email, address, visitor.address, email)
    text = "Unless this address has subscribed already, a link is on its way to it. Open it within 24 hours."
    return await _notice(request, "Check your inbox", text)


@pages.get("/confirm/{token}")
async def offer_to_confirm(request: Request) -> Response:
    """Mail scanners open every link, so opening one changes nothing."""
    await _public(request)
    text = "You will get a mail when an incident is reported, updated or resolved."
    return await _notice(request, "Confirm your subscription", text, button="Confirm")


@pages.post("/confirm/{token}")
async def confirm(request: Request, installation: Installed, address: str, token: str) -> Response:
    spend(request)
    await _public(request)
    await installation.db.write(subscribing.confirm, address, token)
    return await _notice(request, "You are subscribed", "Every mail has a link with which you can unsubscribe.")


@pages.get("/unsubscribe/{token}")
async def offer_to_unsubscribe(request: Request) -> Response:
    return await _notice(request, "Unsubscribe?", "You will hear of no more incidents.", button="Unsubscribe")


@pages.post("/unsubscribe/{token}")
async def unsubscribe(request: Request, installation: Installed, token: str) -> Response:
    """Also a mail program's one click, which comes from another site."""
    spend(request)
    if await installation.db.read(subscribing.is_subscribed, token):
        await installation.db.write(subscribing.unsubscribe, token)
    return await _notice(request, "You are unsubscribed", "Nothing more will be sent to you.")


@pages.api_route("", methods=["GET", "HEAD"])
@pages.api_route("/{file:path}", methods=["GET", "HEAD"])
async def show_page(request: Request, installation: Installed, address: str) -> Response:
    spend(request)
    site = await installation.db.read(snapshots.visible_site, address, await credentials_of(request))
    edition, file = await _cache(request).edition(site.page), f"/{request.path_params.get('file', '')}"
    is_still_visible = edition.snapshot.is_public or not site.is_public
    if not (is_still_visible and (document := await edition.document(_base(request), file.removesuffix("/")))):
        raise NotFoundError("status page", address)
    return _Shown(document)


router.include_router(pages)


def _cache(request: Request) -> PageCache:
    cache: PageCache = request.app.state.status_pages
    return cache


def _base(request: Request) -> str:
    return "" if ON_ITS_DOMAIN in request.scope else PREFIX + request.path_params["address"]


async def _public(request: Request) -> Snapshot:
    address = request.path_params["address"]
    site = (await _cache(request).directory.get()).by_address.get(address)
    if not (site and (snapshot := (await _cache(request).edition(site.page)).snapshot).is_public):
        raise NotFoundError("status page", address)
    return snapshot


async def _notice(request: Request, title: str, text: str, status: int = 200, **more: str) -> Response:
    """In the page's own dress, if anybody may see that."""
    try:
        snapshot = await _public(request)
    except (NotFoundError, UnavailableError):
        snapshot = None
    return _Shown(await asyncio.to_thread(documents.notice, snapshot, _base(request), title, text, **more), status)


async def _page_of(request: Request, error: PitbirdError) -> Response:
    status = status_of(error)
    if status in (404, 503):
        return _Shown(await asyncio.to_thread(documents.absent if status == 404 else documents.unavailable), status)
    response = await _notice(request, "That did not work", error.message, status)
    if isinstance(error, TooManyError):
        response.headers["Retry-After"] = str(math.ceil(error.retry_after))
    return response
