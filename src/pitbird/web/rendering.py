"""Templates. Every value is escaped, and a name that is not given is an error."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from pitbird import __version__, units
from pitbird.db.views import iso_time
from pitbird.web import formats, monitor_words

STATIC = Path(__file__).parent / "static"

templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.globals.update(version=__version__, words=monitor_words)
templates.filters.update(
    iso=iso_time,
    utc=formats.utc,
    span=units.span,
    latency=formats.latency,
    percent=formats.percent,
    counted=units.counted,
    short_release=units.short_release,
    with_code=formats.with_code,
    segment=lambda text: quote(text, safe=""),
)


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    # A target can send half a surrogate pair.
    return HTMLResponse(templates.get_template(template).render(values).encode(errors="replace"), status)
