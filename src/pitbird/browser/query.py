"""What is asked of a page."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True, eq=False)
class Query:
    target: dict[str, Any]
    """As `find` in elements.js takes it."""
    action: str
    """Only elements that suit it are found."""
