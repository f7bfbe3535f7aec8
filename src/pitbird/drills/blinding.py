"""Names and messages that give nothing away."""

import re
from collections.abc import Container
from itertools import chain, count
from pathlib import PurePosixPath
from textwrap import shorten

from pitbird.drills.changes import Change

_TELLING = re.compile(r"(?<![a-z])(drill|seed|canary|pitbird)(?:s|ed|er|ing)?(?![a-z])")
_ENDINGS = ("", "-follow-up", "-cleanup", "-tweak")


def giveaways(text: str) -> set[str]:
    return set(_TELLING.findall(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()))


def neutral_title(wanted: str, path: str) -> str:
    """Without references, by which a forge would link to an issue or close it."""
    plain = re.sub(r"(?i)\(?(?:\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|refs?):? +)?#\d+\)?", "", wanted)
    titles = (" ".join(plain.split()).strip(" ,.:"), f"Tidy up {PurePosixPath(path).stem}".strip(), "Tidy up")
    return next(title for title in titles if title and not giveaways(title))


def branch_name(change: Change, title: str, taken: Container[str]) -> str:
    slug = shorten(re.sub(r"[^a-z0-9]+", " ", title.lower()), 50, placeholder="").replace(" ", "-") or "update"
    number = change.issue or change.pr
    stem = f"{number}-{slug}" if number else slug
    names = (stem + ending for ending in chain(_ENDINGS, (f"-{n}" for n in count(2))))
    return next(name for name in names if name not in taken)
