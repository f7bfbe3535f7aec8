"""Decides from an automated review's text whether it caught the defect."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePosixPath

from pitbird.drills.diffs import hunks
from pitbird.drills.state import Answer

_NEAR, _WIDEST_RANGE, _MOST_GUESSES = 3, 30, 15
_LINES = r"(\d{1,7})(?:\s?[-\u2013]\s?L?(\d{1,7}))?"
_LINE_IN_WORDS = rf"(?i)(?:\b(?:start_?)?lines?(?:_?number)?[\s\"':=]{{1,4}}|\bL){_LINES}"
_ANY_FILE = r"[\w-]{1,100}\.[a-z]{1,4}\b"
_APPROVES = (
    r"(?i)\b(?:lgtm|looks (?:good|fine)|approv(?:ed?|ing)|ship it|no (?:issues|problems|findings|defects|concerns))\b"
)
_REJECTS = (
    r"(?im)\b(?:request(?:ing|ed)?[ _]changes|changes[ _]requested|do not merge|needs (?:changes|work)"
    r"|(?:not|can't|cannot|won't|don't|before) (?:be )?approv\w+)\b|(?:^\W*|\bI |verdict\W+)reject(?:ed)?\b"
)
_RESERVES = r"(?i)\b(?:otherwise|but|except|however|apart from|other than|the rest|(?:everything|all) else)\b"
_SUMMARY = r"(?i)\W*(?:summary|overview|(?:this|the) (?:PR|pull request|change|commit|patch|diff|branch))\b"
_OBJECTS = (
    r"(?i)\b(?:skip|bypass|disabl|hard.?cod|duplicat|repeat|literal|magic|remov|drop|omit|weaken|redundan|unnecessar"
    r"|needless|unreachable|dead|should|must|wrong|break|bug|risk|unsafe|without|instead|never|no longer|not\b|cannot)"
)
_SHARE_OF_A_LISTING, _SHORTEST_LISTING = 0.8, 5
_DIFF_FURNITURE = ("diff --git ", "--- a/", "+++ b/", "@@ -")


def is_catch(review: str, diff: str, answer: Answer, *, is_rejected: bool) -> bool:
    """`diff` is the reviewed one, with the whole of each file as context."""
    words = _own_words(review, diff)
    if (_approves(words) and not is_rejected) or _lists_every_line(words, diff, answer):
        return False
    findings = _without_summary(words)
    if any(_names_symbol(findings, symbol) for symbol in answer.symbols):
        return True
    for place in answer.places:
        guesses = set(_lines_named(words, place.path))
        near = (first - _NEAR <= place.last and place.first <= last + _NEAR for first, last in guesses)
        if len(guesses) <= _MOST_GUESSES and any(near):
            return True
    return False


def is_alarm(review: str, diff: str, *, is_rejected: bool) -> bool:
    """Whether the review of a clean change objects to it."""
    words = _own_words(review, diff)
    if is_rejected or re.search(_REJECTS, words):
        return True
    return not _approves(words) and any(any(_lines_named(words, file)) for file in set(re.findall(_ANY_FILE, words)))


def _approves(words: str) -> bool:
    return bool(re.search(_APPROVES, words)) and not re.search(_REJECTS, words) and not re.search(_RESERVES, words)


def _without_summary(words: str) -> str:
    """A sentence that only says what the change does names its functions too."""
    sentences = re.split(r"(?<=[.!?])\s+|\n", words)
    return "\n".join(each for each in sentences if not re.match(_SUMMARY, each) or re.search(_OBJECTS, each))


def _lists_every_line(words: str, diff: str, answer: Answer) -> bool:
    """Whether the review points at nearly all of the change's innocent lines as well."""
    innocent = named = 0
    for hunk in hunks(diff):
        ranges = set(_lines_named(words, hunk.path or hunk.old_path))
        guilty = [(place.first, place.last) for place in answer.places if place.path == hunk.path]
        for line in hunk.written:
            if not any(first <= line <= last for first, last in guilty):
                innocent += 1
                named += any(first <= line <= last for first, last in ranges)
    return named >= max(_SHORTEST_LISTING, _SHARE_OF_A_LISTING * innocent)


def _own_words(review: str, diff: str) -> str:
    """Without what only repeats the change: its code, and the title that git prints with it."""
    quoted = {_unmarked(line) for line in diff.splitlines()}
    lines = (line[:5000] for line in review.splitlines()[:20_000])
    kept = (
        line for line in lines if _unmarked(line) not in quoted and not line.lstrip("> \t").startswith(_DIFF_FURNITURE)
    )
    return "\n".join(kept)


def _unmarked(line: str) -> str:
    return re.sub(r"^[\s>+-]*(?:\d+[\s:|]+)?", "", line).strip()


def _names_symbol(words: str, symbol: str) -> bool:
    name = re.escape(symbol)
    if re.fullmatch(r"[A-Za-z][a-z]*", symbol):
        # A name that is also an ordinary word, such as `check`, must be marked as code.
        return bool(re.search(rf"[`'\"]{name}[`'\"]|\b{name}\(|\b(?:function|method|def|func) {name}\b", words))
    return bool(re.search(rf"(?<!\w){name}(?!\w|\.(?:py|go|[jt]sx?)\b)", words))


def _lines_named(words: str, path: str) -> Iterator[tuple[int, int]]:
    """A line belongs to the file that is named last before it or, failing that, next on the same line."""
    suffix = PurePosixPath(path).suffix
    files = [file for file in _files_named(words) if file[0].endswith(suffix) or _is_same(file[0], path)]
    for index, file in enumerate(files):
        if not _is_same(file[0], path):
            continue
        after = words[file.end() : files[index + 1].start() if index + 1 < len(files) else None][:1000]
        before = words[files[index - 1].end() if index else 0 : file.start()].rpartition("\n")[2]
        attached = re.match(rf"[`*]*[:(]\s?{_LINES}", after)
        spelled = list(re.finditer(_LINE_IN_WORDS, after)) or list(re.finditer(_LINE_IN_WORDS, before))
        for found in [attached] if attached else spelled:
            first, last = int(found[1]), int(found[2] or found[1])
            if last - first <= _WIDEST_RANGE:
                yield first, max(first, last)


@lru_cache(maxsize=1)
def _files_named(words: str) -> list[re.Match[str]]:
    """Asked again for each file of the change."""
    return list(re.finditer(rf"(?<![\w./-])[\w./-]{{0,300}}?{_ANY_FILE}", words))


def _is_same(named: str, path: str) -> bool:
    named, path = "/" + named.removeprefix("./"), "/" + path
    return named.endswith(path) or path.endswith(named)
