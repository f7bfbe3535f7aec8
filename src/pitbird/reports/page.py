"""A self-contained HTML page. It runs no script and loads nothing, so it is safe to open whatever a target said."""

from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from pitbird import __version__

_TEMPLATES = Path(__file__).parent / "templates"


def render_page(template: Path, **values: Any) -> str:
    """`template` extends "frame.html". Every value is escaped, and only the classes of `page.css` can style it."""
    environment = Environment(
        loader=FileSystemLoader([template.parent, _TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style = (_TEMPLATES / "page.css").read_text(encoding="utf-8")
    style_hash = b64encode(sha256(style.encode()).digest()).decode()
    page = environment.get_template(template.name).render(
        values, style=Markup(style), style_hash=style_hash, version=__version__
    )
    return page.encode(errors="replace").decode()  # A target can send half a surrogate pair, which no file can hold.
