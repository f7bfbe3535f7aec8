"""Durations, rates and sizes as people write them. Parsers raise ValueError with a sentence for the user."""

import re
from collections.abc import Sequence

LONGEST_DURATION = 3660 * 86400
SIZES = {"GiB": 2**30, "GB": 10**9, "MiB": 2**20, "MB": 10**6, "KiB": 2**10, "KB": 10**3, "B": 1}

_NUMBER = r"(\d+(?:\.\d+)?|\.\d+)"
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_DURATION_PART = rf"{_NUMBER}\s*(ms|s|m|h|d)\s*"
_BYTES = {"": 1} | {name.lower(): size for name, size in SIZES.items()}


def parse_duration(text: str) -> float:
    """Seconds. A bare number is refused, since peers read it as seconds or as milliseconds."""
    spelled = text.strip().lower()
    if spelled == "0":
        return 0.0
    if not re.fullmatch(f"(?:{_DURATION_PART})+", spelled):
        raise ValueError(f"expected a duration with a unit, such as 500ms, 30s or 1h30m, got {text!r}")
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_DURATION_PART, spelled))
    if seconds > LONGEST_DURATION:
        raise ValueError(f"expected a duration of at most ten years, got {text!r}")
    return float(seconds)


def parse_go_duration(text: str) -> float:
    """Seconds, from what a Go program takes, such as `1h30m`, `1.5s` or `-200us`."""
    part = r"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h)"
    if len(text) > 100 or not re.fullmatch(f"[-+]?(?:0|(?:{part})+)", text):
        raise ValueError("expected a duration with a unit, such as 500ms, 30s or 1h30m")
    scale = _SECONDS | {"ns": 1e-9} | dict.fromkeys(("us", "µs", "μs"), 1e-6)
    seconds = sum(float(number) * scale[unit] for number, unit in re.findall(part, text))
    return float(-seconds if text[0] == "-" else seconds)


def format_duration(seconds: float) -> str:
    """The shortest spelling that `parse_duration` reads back, to the millisecond."""
    milliseconds = round(seconds * 1000)
    if 0 < milliseconds < 1000:
        return f"{milliseconds}ms"
    spelled = ""
    for unit in "dhm":
        count, milliseconds = divmod(milliseconds, int(_SECONDS[unit]) * 1000)
        if count:
            spelled += f"{count}{unit}"
    if milliseconds or not spelled:
        spelled += f"{milliseconds / 1000:g}s"
    return spelled


def parse_rate(text: str) -> float:
    """A fraction from 0 to 1, written as `5%` or `0.05`."""
    match = re.fullmatch(rf"{_NUMBER}\s*(%?)", text.strip())
    if not match:
        raise ValueError(f"expected a rate such as 5% or 0.05, got {text!r}")
    number, percent = match.groups()
    if not percent and float(number) >= 1:
        raise ValueError(f"{number} is ambiguous as a rate: write {number}% or a fraction below 1")
    rate = float(f"{number}e-2" if percent else number)
    if rate > 1:
        raise ValueError(f"expected a rate of at most 100%, got {text!r}")
    return rate


def format_rate(rate: float) -> str:
    return f"{rate * 100:.3g}%"


def parse_size(text: str) -> int:
    """Bytes, written as `2048`, `512KB` or `10 MiB`."""
    match = re.fullmatch(rf"{_NUMBER}\s*([a-z]*)", text.strip().lower())
    if not match or match[2] not in _BYTES or len(match[1]) > 15:
        raise ValueError(f"expected a size such as 512KB or 10MB, got {text!r}")
    return int(float(match[1]) * _BYTES[match[2]])


def format_size(size: int) -> str:
    unit = next((unit for unit in ("gb", "mb", "kb") if size >= _BYTES[unit]), "b")
    return f"{size / _BYTES[unit]:.4g} {unit.upper()}"


def span(seconds: float) -> str:
    """For reading: its two largest units."""
    left = round(max(0, seconds))
    parts: list[str] = []
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60), ("s", 1)):
        count, left = divmod(left, size)
        if count or parts:
            parts.append(f"{count} {unit}" if count else "")
    return " ".join(parts[:2]).strip() or "0 s"


def short_release(release: str) -> str:
    """A commit's hash, as git abbreviates it. Any other name stays whole."""
    return release[:7] if re.fullmatch("[0-9a-f]{40}", release) else release


def joined(names: Sequence[str], most: int = 4) -> str:
    """As in "a, b and 3 more"."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def unprintables_as_spaces(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
