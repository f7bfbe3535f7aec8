"""Levels, shares and times, as a visitor reads them."""

from collections import Counter
from datetime import date, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from pitbird.statuspages.views import Day
from pitbird.units import span

LABELS = {
    "up": "Operational",
    "degraded": "Degraded",
    "down": "Outage",
    "maintenance": "Maintenance",
    "unknown": "No data",
}


def percent(share: float) -> str:
    """Rounded down, so that no outage is rounded away."""
    return "100%" if share >= 1 else f"{min(int(share * 10_000 + 1e-6), 9999) / 100:.2f}%"


def clock_time(seconds: float, timezone: str) -> str:
    local = datetime.fromtimestamp(seconds, ZoneInfo(timezone))
    return f"{local:%b} {local.day}, {local:%H:%M %Z}"


def bars(days: list[Day]) -> list[tuple[str, str, str]]:
    """Each day's status, date and words. A template would take several times as long to work them out."""
    return [(day.status, _short_date(day.date), _what_happened(day)) for day in days]


def troubled(days: list[Day]) -> list[tuple[str, str, str]]:
    return bars([day for day in days if day.status in ("down", "degraded", "maintenance")])


def in_sum(days: list[Day]) -> str:
    counts = Counter(day.status for day in days)
    return ", ".join(f"{counts[status]} {LABELS[status].lower()}" for status in sorted(counts))


@lru_cache
def _short_date(text: str) -> str:
    day = date.fromisoformat(text)
    return f"{day:%b} {day.day}"


def _what_happened(day: Day) -> str:
    if day.down_seconds:
        return f"Down for {span(max(1, day.down_seconds))}"
    return "Incomplete data" if day.status == "unknown" and day.has_data else LABELS[day.status]
