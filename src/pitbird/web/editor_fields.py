"""A check's form: each type, and the sections that follow it."""

from typing import Any

from pitbird.checks import dns, ping, served, tcp, tls
from pitbird.checks.script import Script
from pitbird.checks.types import TYPES
from pitbird.fields import Model
from pitbird.schema.monitors import Escalation, Monitor
from pitbird.web.editor_expectations import FOR_TEXT, expectations
from pitbird.web.editor_flows import FLOW, FLOW_OPTIONS
from pitbird.web.editor_parts import Part, beside, field, inside, more, one_of, option, rows
from pitbird.web.editor_requests import HTTP_STEP, REQUEST, URL, family, server_name, trust


def _endpoint(model: type[Model]) -> tuple[Part, ...]:
    return beside(server_name(model), family(model)), *trust(model)


def _address(label: str, example: str, hint: str | None = None) -> Part:
    return {"control": "address", "label": label, "example": example, "hint": hint}


def _cron(model: type[Model]) -> Part:
    when = field(model, "cron", "Cron expression", example="30 2 * * *", hint=None)
    return option("By cron", {"cron": ""}, when, field(model, "timezone", "Time zone", "zone", hint=None))


_TURN = (
    field(tcp.Turn, "send", "Send", "escaped", example="PING\\r\\n", hint="Write the line ending too, as \\r\\n."),
    {"control": "expectations", "subjects": {"expect": {"label": "Reply", "matchers": FOR_TEXT, "bare": "contains"}}},
    field(tcp.Turn, "starttls", "Then go on in TLS", hint=None),
)


_FIRST_SCRIPT = """from playwright.sync_api import expect


def test_home(page):
    page.goto("https://shop.example")
    expect(page.get_by_role("heading")).to_be_visible()
"""
_ORIGINS = "All that it can reach, such as https://shop.example. Needed if it gets a secret. Press Enter after each."
_SCRIPT = (
    field(Script, "source", "Source", "code", hint="One file of pytest tests."),
    field(Script, "variables", "Variables", "chips", source="variables", hint="It reads them from os.environ."),
    field(Script, "origins", "Origins", "chips", hint=_ORIGINS),
)
_DNS_QUERY = beside(field(dns.Dns, "name", "Domain", example="shop.example"), field(dns.Dns, "type", "Record"))
_DNS_SERVER = inside("server", _address("Server to ask", "192.0.2.53", "Instead of pitbird's own."), short="host")
_PERIOD = field(served.Heartbeat, "period", "Every", example="5m", hint=None)
_GRACE = field(served.Heartbeat, "grace", "Grace", hint="If empty, a tenth of the time between pings, from 1m to 1h.")


def _type(key: str, label: str, hint: str, start: Any, first: Part, *rest: Part, short: str | None = None) -> Part:
    """The name stands between `first` and the rest."""
    rules = [expectations(key)] if TYPES[key].expects else []
    later = [*rules, *([inside(key, *rest, short=short)] if rest else [])]
    what = inside(key, first, short=short)
    return {"key": key, "label": label, "hint": hint, "start": start, "first": what, "later": later}


CHECK_TYPES = [
    _type("http", "HTTP", "Requests a URL, and judges the answer.", {}, URL, *REQUEST, short="url"),
    _type(
        "steps",
        "Steps",
        "HTTP requests in order, which share cookies and saved values.",
        [{"http": {}}],
        rows("", "Steps", "step", {"http": {}}, *HTTP_STEP),
    ),
    _type(
        "flow",
        "Browser",
        "Takes steps in a real browser, such as signing in.",
        {"outcomes": [{"text": ""}]},
        inside(None, *FLOW),
        FLOW_OPTIONS,
    ),
    _type(
        "script",
        "Script",
        "Runs Python tests in a sandbox, with Playwright's page or with httpx.",
        {"source": _FIRST_SCRIPT},
        inside(None, *_SCRIPT),
    ),
    _type(
        "tcp",
        "TCP",
        "Connects to a port.",
        {},
        _address("Host and port", "db.shop.example:5432"),
        more("Dialogue", "What to send and expect", rows("dialogue", "Turns", "turn", {}, *_TURN)),
        more("Connection", "TLS, IP version", field(tcp.Tcp, "tls", "Start in TLS", hint=None), *_endpoint(tcp.Tcp)),
        short="host",
    ),
    _type("dns", "DNS", "Looks a name up.", {}, _DNS_QUERY, more("Resolver", "Server", _DNS_SERVER), short="name"),
    _type(
        "tls",
        "TLS",
        "Verifies a certificate, and warns before it ends.",
        {},
        _address("Host", "shop.example", "With :PORT, if that is not 443."),
        more("Connection", "Server name, trust, IP version", *_endpoint(tls.Tls)),
        short="host",
    ),
    _type(
        "ping",
        "Ping",
        "Sends ICMP echo requests.",
        {},
        field(ping.Ping, "host", "Host", example="router.shop.example"),
        more("Connection", "Count, IP version", beside(field(ping.Ping, "count", "Requests"), family(ping.Ping))),
        short="host",
    ),
    _type(
        "heartbeat",
        "Heartbeat",
        "Your job calls a URL, which you get after saving. Silence raises an alert.",
        {"period": "1h"},
        one_of(
            "A ping is due", option("At an interval", {"period": ""}, _PERIOD), _cron(served.Heartbeat), inline=True
        ),
        more("Lateness", "How late a ping may be", _GRACE),
    ),
]

NAME = field(Monitor, "name", "Name", hint=None)
_LIMITS = beside(
    field(Monitor, "timeout", "Timeout", hint="If empty, 10s, or 60s for a flow or a script."),
    field(Monitor, "degraded_after", "Degraded after", example="2s", hint="A slower answer counts as degraded."),
)
_SCHEDULE = one_of(
    "Run",
    option("At an interval", {}, field(Monitor, "every", "Every", default="60s", hint="Such as 30s, 5m or 1h.")),
    _cron(Monitor),
    inline=True,
)
_RETRIES = beside(field(Monitor, "fail_after", "Down after"), field(Monitor, "recover_after", "Up again after"))
_ALERTS = (
    more("Alerts", "Who is told", field(Monitor, "notify", "Channels", "channels", hint=None)),
    more(
        "Reminders and escalation",
        "If nobody reacts",
        field(Monitor, "remind_every", "Remind every", example="1h"),
        inside(
            "escalate",
            field(Escalation, "after", "Escalate after", example="15m"),
            field(Escalation, "to", "Escalate to", "channels", hint=None),
        ),
    ),
)
_WHERE = "If empty, the server alone. Write “local” to have it beside the locations of your agents."
_QUORUMS = [("majority", "More than half fail"), ("any", "Any one fails"), ("all", "All fail")]
_LOCATIONS = (
    field(Monitor, "locations", "Run at", "chips", source="locations", hint=_WHERE),
    field(Monitor, "quorum", "Down when", options=_QUORUMS, hint="A silent or unknown location is not counted."),
)
_TAGS = field(Monitor, "tags", "Tags", "chips", source="tags", hint="Press Enter after each.")
_NEEDS = "While one of these monitors is down, this one raises no alert. Type a part of its name."
_DEPENDENCIES = field(Monitor, "depends_on", "Depends on", "chips", source="monitors", hint=_NEEDS)
_INVERT = field(Monitor, "invert", "Invert the verdict")
_PAUSED = field(Monitor, "paused", "Paused", hint=None)

# For each kind, the sections after those of the type. One that is marked `runs` is not for heartbeats.
SECTIONS = {
    "monitor": [
        more("Schedule", "Interval or cron, retries, timeout", _SCHEDULE, _RETRIES, _LIMITS, _INVERT) | {"runs": True},
        more("Locations", "Where it runs", *_LOCATIONS) | {"runs": True},
        *_ALERTS,
        more("Tags and dependencies", "", _TAGS, _DEPENDENCIES, _PAUSED),
    ],
    "test": [more("Time limits", "", _LIMITS), more("Tags", "", _TAGS)],
}
