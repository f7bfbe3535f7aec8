"""The classes of defect, and one seeded defect."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum


class DefectClass(StrEnum):
    HOLLOW_TEST = "hollow test"
    DROPPED_ENTRY = "dropped allow-list entry"
    BYPASS_FLAG = "bypass flag"
    SECOND_SPELLING = "second spelling"
    DEFENSIVE_CHECK = "internal defensive check"


@dataclass(frozen=True, slots=True)
class Defect:
    kind: DefectClass
    files: Mapping[str, bytes]
    """The whole new content of each file that it changes, by its path in the repository."""
    path: str
    symbols: tuple[str, ...]
    """Names by which a reviewer might point at the place: the function, constant or test."""
    rule: str
    """The rule that it breaks, as a sentence for the answer."""
    subject: str
    """An ordinary commit subject for such an edit, which gives nothing away."""
