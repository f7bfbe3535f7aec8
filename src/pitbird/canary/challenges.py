"""Recognises the page that a bot filter shows in place of the site. A CAPTCHA widget on an ordinary page is none."""

import re
from collections.abc import Callable

HTML_READ = 100_000

_HEADERS = {
    "cf-mitigated": "Cloudflare",
    "x-amzn-waf-action": "AWS WAF",
    "x-vercel-mitigated": "Vercel",
    "sg-captcha": "SiteGround",
}
# These also come with a status of 200. Each is a whole tag, which an article about it would have to escape.
_TAGS = {
    r"<script[^>]{0,200} id=\"anubis_challenge\"": "Anubis",
    r"<div[^>]{0,200} id=\"sec-if-cpt-container\"": "Akamai",
    r"<iframe[^>]{0,200} src=\"/_Incapsula_Resource": "Imperva",
    r"<title>Client Challenge</title>": "Fastly",
}
_REFUSALS = (401, 403, 503)
_IN_A_REFUSAL = {
    r"_cf_chl_opt|<title>Attention Required! \| Cloudflare": "Cloudflare",
    r"captcha-delivery\.com": "DataDome",
    r"px-captcha": "HUMAN",
    r"/\.well-known/ddos-guard/": "DDoS-Guard",
}


def challenger(status: int, header: Callable[[str], str | None], html: str = "") -> str | None:
    """The vendor's name."""
    for name, vendor in _HEADERS.items():
        if header(name):
            return vendor
    markers = _TAGS | _IN_A_REFUSAL if status in _REFUSALS else _TAGS
    return next((vendor for marker, vendor in markers.items() if re.search(marker, html[:HTML_READ])), None)
