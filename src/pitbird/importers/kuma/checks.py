"""The check that each type of Kuma's monitors becomes."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pitbird.importers.account import Item, UnsupportedError
from pitbird.importers.draft import Entry
from pitbird.importers.kuma import json_queries, keywords, records, requests
from pitbird.importers.kuma.tables import Row, parsed
from pitbird.importers.secrets import Secrets

_TIMEOUT_S, _SHARE_OF_THE_INTERVAL, _MOST_PINGS = 10.0, 0.8, 20
_PORT = "a `tcp` check of its port"
_SUBSTITUTES = {
    "docker": "an `http` or `tcp` check of the container, or a heartbeat that its health check pings",
    "globalping": "a `ping`, `http` or `dns` check with `locations`",
    "grpc-keyword": "a `tcp` or `tls` check of its port",
    "kafka-producer": "a `tcp` check of each broker",
    "manual": "an incident on a status page",
    "rabbitmq": "an `http` check of /api/health/checks/alarms on each node",
    "redis": 'a `tcp` check that sends "PING\\r\\n" and expects PONG',
    "smtp": "a `tcp` check that expects 220",
    "websocket-upgrade": "a `tcp` or `tls` check of its port",
    **dict.fromkeys(("mongodb", "mqtt", "mysql", "oracledb", "postgres", "sqlserver"), _PORT),
    **dict.fromkeys(("gamedig", "radius", "sip-options", "snmp", "steam", "tailscale-ping"), "a `ping` of its host"),
}


class Setting(NamedTuple):
    interval: float
    proxies: dict[Any, Row]
    secrets: Secrets


def translate(item: Item, row: Row, setting: Setting) -> Entry:
    if not (kind := row.get("type")):
        raise UnsupportedError("it has no type; write it by hand")
    if kind not in _TYPES:
        substitute = _SUBSTITUTES.get(kind, "a heartbeat that a script of yours pings")
        raise UnsupportedError(f"pitbird has no {kind} check; the nearest is {substitute}")
    return {"timeout": _TIMEOUT_S, "invert": bool(row.get("upside_down")) or None} | _TYPES[kind](item, row, setting)


def _http(item: Item, row: Row, setting: Setting) -> Entry:
    http, expect = requests.request(item, row, setting.proxies, setting.secrets), requests.accepted_statuses(row)
    if row["type"] != "http" and http["method"] == "HEAD":
        raise UnsupportedError("it looks for content in the answer to a HEAD request, which has none; use GET")
    if row["type"] == "keyword":
        expect |= keywords.expectation(item, str(row.get("keyword") or ""), bool(row.get("invert_keyword")))
    if row["type"] == "json-query":
        query, operator = str(row.get("json_path") or ""), row.get("json_path_operator") or "=="
        expected = json_queries.as_in_javascript(row.get("expected_value"))
        expect |= json_queries.expectation(item, query, operator, expected)
        if row.get("retry_only_on_status_code_failure") and row.get("maxretries"):
            item.note("a failed query is retried too, not only a wrong status")
    timeout = float(row.get("timeout") or 0)
    # Some versions stored their fallback in milliseconds.
    is_usable = timeout > 0 and timeout != setting.interval * 1000 * _SHARE_OF_THE_INTERVAL
    return {"http": http, "expect": expect or None, "timeout": timeout if is_usable else _most_of(setting.interval)}


def _most_of(interval: float) -> float:
    return round(interval * _SHARE_OF_THE_INTERVAL, 3)


def _host(row: Row) -> str:
    return str(row.get("hostname") or "").strip()


def _port(item: Item, row: Row, setting: Setting) -> Entry:
    if row.get("expected_tls_alert") not in (None, "", "none"):
        raise UnsupportedError("pitbird cannot expect a TLS alert; the nearest is a `tls` check with `invert`")
    security = row.get("smtp_security") if row.get("expiry_notification") else None
    if security == "starttls":
        item.note("its certificate is not checked; add a `dialogue` with `starttls`")
    tcp = {"host": _host(row), "port": row.get("port")}
    return {"tcp": tcp | ({"tls": True, "insecure": bool(row.get("ignore_tls"))} if security == "secure" else {})}


def _ping(item: Item, row: Row, setting: Setting) -> Entry:
    if (size := row.get("packet_size")) not in (None, 56):
        item.note(f"its packets have the usual size, not {size} bytes")
    if "ping_count" not in row:  # Before 2.0, `timeout` was for HTTP alone.
        return {"ping": _host(row)}
    if (count := int(row["ping_count"] or 1)) > _MOST_PINGS:
        item.note(f"it sends {_MOST_PINGS} packets, not {count}")
    if (wait := row.get("ping_per_request_timeout")) not in (None, 2):
        item.note(f"it waits up to 2s for each reply, not {wait}s")
    ping = {"host": _host(row), "count": min(count, _MOST_PINGS)}
    return {"ping": ping, "timeout": float(row.get("timeout") or _TIMEOUT_S)}


def _dns(item: Item, row: Row, setting: Setting) -> Entry:
    record_type = row.get("dns_resolve_type") or "A"
    first, *others = str(row.get("dns_resolve_server") or "").replace(",", " ").split() or ["1.1.1.1"]
    if others:
        item.note(f"it asks {first} alone, without falling back on {', '.join(others)}")
    answers = records.expectation(item, record_type, parsed(row.get("conditions") or "[]", "list of conditions"))
    dns = {"name": _host(row), "type": record_type, "server": {"host": first, "port": row.get("port") or 53}}
    return {"dns": dns, "expect": {"answers": answers} if answers else None}


def _browser(item: Item, row: Row, setting: Setting) -> Entry:
    if row.get("upside_down"):
        raise UnsupportedError("a flow cannot be upside down; the nearest is an `http` check with `invert`")
    item.note("it is a flow that only needs the page to load and show something; add an outcome that proves it works")
    if row.get("remote_browser"):
        item.note("it uses pitbird's own browser, not a remote one")
    flow = {"url": str(row.get("url")).strip(), "outcomes": [{"css": "body"}]}
    return {"flow": flow, "timeout": min(_most_of(setting.interval), 120.0)}


_TYPES: dict[str, Callable[[Item, Row, Setting], Entry]] = {
    **dict.fromkeys(("http", "keyword", "json-query"), _http),
    "port": _port,
    "ping": _ping,
    "dns": _dns,
    "real-browser": _browser,
}
