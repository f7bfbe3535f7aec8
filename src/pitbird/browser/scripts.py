"""Our JavaScript, put together for a page."""

from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent
ELEMENTS = FOLDER / "elements.js"


@cache
def bundle(*files: Path) -> str:
    """One script in which the files share a scope that the page cannot see."""
    sources = "\n".join(file.read_text(encoding="utf-8") for file in files)
    return f'(() => {{\n"use strict";\n{sources}\n}})();'
