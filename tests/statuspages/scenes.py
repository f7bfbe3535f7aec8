"""A page with a past, and one in the middle of an incident."""

from base64 import b64encode
from datetime import UTC, datetime, timedelta

from tests.statuspages.rig import DAY, HOUR, png

COMPONENTS = {"Website": "home", "Checkout": "checkout", "Public API": "api", "Search": "search"}


def outage(ago, length, status="down"):
    return [(ago, status), (ago - length, "up")]


def make_healthy(page, mail):
    page.lived("home", (100 * DAY, "up"))
    page.lived("checkout", (100 * DAY, "up"), *outage(61 * DAY, 240), *outage(22 * DAY, HOUR, "maintenance"))
    page.lived("api", (100 * DAY, "up"), *outage(40 * DAY, 900, "degraded"), *outage(12 * DAY, 2500))
    page.lived("search", (24 * DAY, "up"), *outage(6 * DAY, HOUR, "degraded"))
    page.api.ok("POST", "/api/notifications", {"id": "mail", **mail})
    logo = f"data:image/png;base64,{b64encode(png()).decode()}"
    page.change(name="Shop status", components=COMPONENTS, logo=logo, subscribe={"email": "mail", "webhooks": True})
    started_at = (datetime.now(UTC) - timedelta(minutes=130)).isoformat()
    slow = page.report(title="Order confirmations were delayed", started_at=started_at)
    page.update(slow, "resolved", "All delayed mails have been sent.")


def make_troubled(page):
    page.change(colors={"header": "#ffd60a", "accent": "#ffd60a"}, description="How our shop and its API are doing.")
    start = datetime.now(UTC).replace(minute=0, second=0) + timedelta(days=3)
    window = {"start": start.isoformat(), "end": (start + timedelta(hours=2)).isoformat(), "monitors": ["api"]}
    page.api.ok("POST", "/api/maintenance", window)
    page.api.ok("POST", "/api/monitors/search/pause")
    incident = page.report(title="Card payments are failing", impact="major", components=["Checkout"])
    page.update(incident, "identified", "Our payment provider is refusing some cards.\nPaying by invoice still works.")
