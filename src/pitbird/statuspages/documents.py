"""The page, its feed, JSON, badges and files, each ready to be sent."""

import gzip
import re
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from unicodedata import east_asian_width

from pitbird.db.views import iso_time
from pitbird.schema.status_pages import Image
from pitbird.statuspages import colors, wording
from pitbird.statuspages.sites import PREFIX
from pitbird.statuspages.views import Snapshot

if TYPE_CHECKING:
    from jinja2 import Environment

SHARED = f"{PREFIX}_/"
"""Where the files are that all pages use."""
ASSETS = {"status.css": "text/css; charset=utf-8", "status.js": "text/javascript; charset=utf-8"}
FILE = re.compile(r"|/(?:status\.json|feed\.atom|theme\.css|logo|icon\.svg|(?:components/[\w.-]+/)?badge\.svg)")
"""What can follow a page's own path."""

_FOLDER = Path(__file__).parent / "templates"
_HTML, _SVG = "text/html; charset=utf-8", "image/svg+xml"
_PAGE_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_FILE_POLICY = "default-src 'none'; sandbox"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FILLS = {"up": "#15803d", "degraded": "#a16207", "down": "#c62828", "maintenance": "#2563eb", "unknown": "#636b78"}
_LONGEST_LABEL, _WORTH_COMPRESSING, _MOST_IN_A_FEED = 40, 1000, 50


class Document(NamedTuple):
    body: bytes
    compressed: bytes | None
    etag: bytes
    headers: list[tuple[bytes, bytes]]

    @classmethod
    def of(cls, media_type: str, content: str | bytes) -> "Document":
        body = content.encode() if isinstance(content, str) else content
        is_long_text = isinstance(content, str) and len(body) > _WORTH_COMPRESSING
        headers = [
            (b"content-type", media_type.encode()),
            (b"content-security-policy", (_PAGE_POLICY if media_type == _HTML else _FILE_POLICY).encode()),
            (b"referrer-policy", b"same-origin"),
            (b"vary", b"Accept-Encoding"),
        ]
        etag = f'"{sha256(body).hexdigest()[:20]}"'.encode()
        return cls(body, gzip.compress(body, 6, mtime=0) if is_long_text else None, etag, headers)


def render(snapshot: Snapshot, base: str, file: str) -> Document | None:
    """`base` is the page's own path, which is empty on its domain. `file` matches FILE."""
    summary = snapshot.summary
    match file:
        case "":
            return _filled("page.html", _HTML, snapshot, base=base)
        case "/status.json":
            return Document.of("application/json", summary.model_dump_json())
        case "/feed.atom":
            posts = [(incident, update) for incident in summary.incidents for update in incident.updates]
            posts.sort(key=lambda post: post[1].at, reverse=True)
            return _filled("feed.xml", "application/atom+xml; charset=utf-8", snapshot, posts=posts[:_MOST_IN_A_FEED])
        case "/theme.css":
            return Document.of(ASSETS["status.css"], colors.stylesheet(snapshot.colors))
        case "/logo":
            return Document.of(*Image.in_url(snapshot.logo)) if snapshot.logo else None
        case "/icon.svg":
            return _filled("icon.svg", _SVG, None, status=summary.status)
        case "/badge.svg":
            return _badge(summary.name, summary.status)
    named = (one for one in summary.components if file == f"/components/{one.id}/badge.svg")
    return next((_badge(component.name, component.status) for component in named), None)


def notice(snapshot: Snapshot | None, base: str, title: str, text: str, **more: Any) -> Document:
    """A short page. Without a snapshot, it shows nothing of any tenant."""
    return _filled("notice.html", _HTML, snapshot, base=base, title=title, text=text, **more)


@cache
def absent() -> Document:
    return notice(None, "", "There is no status page here", "Check the address. For a private page, sign in first.")


@cache
def unavailable() -> Document:
    return notice(None, "", "The status cannot be shown just now", "Please try again in a moment.")


@cache
def asset(name: str) -> Document:
    return Document.of(ASSETS[name], (_FOLDER / name).read_text(encoding="utf-8"))


def _badge(name: str, status: str) -> Document:
    label = name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…"
    value = wording.LABELS[status].lower()
    return _filled(
        "badge.svg", _SVG, None, status=status, label=label, value=value, left=_width(label), right=_width(value)
    )


def _width(text: str) -> int:
    """Roughly, in pixels. The badge stretches its text to fit."""
    return round(sum(map(_width_of_letter, text))) + 12


def _width_of_letter(letter: str) -> float:
    if east_asian_width(letter) in "WF" or letter in "mwMW":
        return 10.5
    return 3.8 if letter in "fijlrtI .,:;'!|" else 7.5 if letter.isupper() else 6.7


def _filled(template: str, media_type: str, snapshot: Snapshot | None, **values: Any) -> Document:
    text = _templates().get_template(template).render(snapshot=snapshot, page=snapshot and snapshot.summary, **values)
    return Document.of(media_type, _NOT_IN_XML.sub("\ufffd", text))


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    options: dict[str, Any] = {"trim_blocks": True, "lstrip_blocks": True, "auto_reload": False}
    templates = Environment(loader=FileSystemLoader(_FOLDER), autoescape=True, undefined=StrictUndefined, **options)
    assets = {name: f"{SHARED}{name}?v={asset(name).etag[1:9].decode()}" for name in ASSETS}
    templates.globals |= {"words": wording, "iso_time": iso_time, "assets": assets, "fills": _FILLS}
    return templates
