"""One look over HTTP alone."""

import re
import time
from collections.abc import Iterable

from pitbird.canary.challenges import HTML_READ, challenger
from pitbird.canary.evidence import CHECK_TIMEOUT_S, Observation, is_page
from pitbird.canary.target import Target
from pitbird.egress.certificates import Certificate
from pitbird.egress.http import HttpClient
from pitbird.egress.messages import Request
from pitbird.egress.urls import Url
from pitbird.reasons import Failure, Status

# What is sure to draw nothing, even without a browser to ask: no text, no script, no style.
_EMPTY_PAGE = re.compile(
    r"(?:[\s\ufeff]|<!doctype[^>]*>|<title>[^<]*</title>|<meta (?:charset|name)=[^>]*>"
    r"|</?(?:html|head|body|div)(?: (?:id|lang)=[^\s>]*)*>)*+",
    re.IGNORECASE,
)


class HttpProbe:
    def __init__(self, target: Target, client: HttpClient, timeout: float = CHECK_TIMEOUT_S) -> None:
        self.target = target
        self.client = client
        self.timeout = timeout

    async def observe(self, url: Url | None = None) -> Observation:
        """Of the target, or of a `url` that its page went on to."""
        target, url = self.target, url or self.target.url
        headers = target.headers if url.origin == target.url.origin else ()
        started = time.monotonic()
        try:
            request = Request(headers=headers, follow_redirects=not target.expects_redirect)
            response = await self.client.fetch(url, request, self.timeout)
        except Failure as failure:
            message = target.masker.excerpt(failure.message, 500)
            is_ours = failure.reason.status is Status.UNKNOWN
            return Observation(obstacle=message) if is_ours else Observation(no_answer=message)
        seconds = time.monotonic() - started
        # Every marker is ASCII, so the page's own encoding does not matter.
        html = response.body[:HTML_READ].decode(errors="replace")
        is_download = (response.header("content-disposition") or "").lower().startswith("attachment")
        page = (
            response.status == 200 and not is_download and is_page(response.url, response.header("content-type") or "")
        )
        is_empty = page and len(response.body) <= HTML_READ and _EMPTY_PAGE.fullmatch(html)
        return Observation(
            response.status,
            response.url,
            seconds,
            challenger=challenger(response.status, response.header, html),
            blank="the page renders nothing: its body is empty" if is_empty else None,
            caveat=certificate_warning(response.certificates),
            is_page=page,
        )


def certificate_warning(certificates: Iterable[Certificate]) -> str | None:
    return next(filter(None, (certificate.warning(time.time()) for certificate in certificates)), None)
