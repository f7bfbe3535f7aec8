"""A small company's system on loopback. Its parts really call each other, so a fault spreads by itself."""

import json
import ssl
import time
from collections.abc import Callable
from typing import Any

import httpx
import trustme

from tests.support.nameserver import Nameserver
from tests.support.site import Handler, Site, tls_context

NETWORK = "127.77.0.0/16"
MACHINES = ("database", "cache", "auth", "payments", "api", "search", "storefront", "accounts", "tools")
TOOLS = ("wiki", "git", "dashboards")
SIGN_IN = """<!doctype html><title>Shop</title><main><h1>Welcome</h1><form method="post" action="/account">
<label>{field} <input name="user" type="email" required></label>
<label>Password <input name="password" type="password" required></label><button>{button}</button></form></main>"""


class Company:
    """Each machine has an address of its own, as it would in a real network."""

    def __init__(self, number: int) -> None:
        self._subnet = f"127.77.{number}"
        self.hosts = {name: f"{self._subnet}.{last}" for last, name in enumerate(MACHINES, 1)}
        self.ca, self.zone = trustme.CA(), Nameserver()
        self.sites = {name: Site(self.hosts[name]) for name in MACHINES if name not in ("auth", "tools")}
        self.sites["auth"] = Site(self.hosts["auth"], tls=tls_context(self.ca.issue_cert(self.hosts["auth"])))
        self.sites |= {name: Site(self.hosts["tools"]) for name in TOOLS}
        self.zone.records["pay.shop.test", "A"] = [self.hosts["payments"]]
        self.zone.records["www.shop.test", "A"] = [self.hosts["storefront"]]
        self.indexed_at, self.dead_edge = time.time(), ""
        trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self.ca.configure_trust(trust)
        self._client = httpx.Client(verify=trust, trust_env=False, headers={"Connection": "close"}, timeout=8)
        self._add_routes()

    def add_machine(self, name: str) -> Site:
        self.hosts[name] = f"{self._subnet}.{len(self.hosts) + 1}"
        self.sites[name] = Site(self.hosts[name])
        return self.sites[name]

    def url(self, site: str, path: str = "/health") -> str:
        return str(self.sites[site].url) + path

    def address(self, site: str) -> str:
        return f"{self.hosts['tools' if site in TOOLS else site]}:{self.sites[site].port}"

    def _add_routes(self) -> None:
        for name in ("database", "cache", "payments", *TOOLS):
            self.sites[name].serve("/health", "ok")
        database = self.call("database")
        self.needs("auth", "/health", database)
        self.needs("api", "/health", database, self.call("cache"))
        self.needs("api", "/v2/orders", database, self.call("auth"))
        self.needs("api", "/v2/checkout", database, self._pay)
        self.needs("storefront", "/", self.call("api"))
        self.needs("storefront", "/cart", self.call("api", "/v2/orders"))
        self.sites["search"].serve("/query", '{"hits": 12}')
        self.sites["search"].route("/index", lambda to: to.reply(json.dumps({"age": time.time() - self.indexed_at})))
        self.sites["accounts"].serve("/login", SIGN_IN.format(field="Email", button="Sign in"))
        self.sites["accounts"].serve("/account", "<!doctype html><title>Shop</title><main><h1>Your account</h1></main>")

    def call(self, site: str, path: str = "/health") -> Callable[[], object]:
        return lambda: self._client.get(self.url(site, path)).raise_for_status()

    def _pay(self) -> None:
        host = self.zone.lookup("pay.shop.test")[0]
        self._client.get(f"http://{host}:{self.sites['payments'].port}/health").raise_for_status()

    def needs(self, site: str, path: str, *calls: Callable[[], object]) -> None:
        def answer(request: Handler) -> None:
            if request.headers["X-Edge"] == self.dead_edge:
                request.close_connection = True
                return
            try:
                for call in calls:
                    call()
            except (httpx.HTTPError, OSError):
                request.reply("Service unavailable", 503)
            else:
                request.reply("ok")

        self.sites[site].route(path, answer)

    def manifest(self) -> dict[str, Any]:
        return {
            "name": "shop",
            "defaults": {"every": "10s"},
            "variables": {"API_VERSION": {"value": "v2", "secret": False}},
            "monitors": self._monitors(),
            "services": self._services(),
        }

    def _monitors(self) -> dict[str, Any]:
        return {
            "postgres": {"tcp": self.address("database"), "every": "40s"},
            "redis": {"tcp": self.address("cache")},
            "auth-health": {"http": {"url": self.url("auth"), "ca_file": self.ca.cert_pem.bytes().decode()}},
            "payments-health": {"http": self.url("payments")},
            "payments-dns": {"dns": {"name": "pay.shop.test", "server": self.zone.address}},
            "www-dns": {"dns": {"name": "www.shop.test", "server": self.zone.address}},
            "api-health": {"http": self.url("api")},
            "api-orders": {"http": self.url("api", "/${API_VERSION}/orders")},
            "api-checkout": {"http": self.url("api", "/${API_VERSION}/checkout")},
            "search-query": {"http": self.url("search", "/query"), "expect": {"json": {"$.hits": {"gt": 0}}}},
            "search-freshness": {"http": self.url("search", "/index"), "expect": {"json": {"$.age": {"lt": 30}}}},
            "indexer": {"heartbeat": {"period": "10s", "grace": "60s"}},
            "home": {"http": self.url("storefront", "/")},
            "cart": {"http": self.url("storefront", "/cart")},
        } | {name: {"http": self.url(name)} for name in TOOLS}

    def _services(self) -> dict[str, Any]:
        return {
            "database": {"monitors": ["postgres"]},
            "cache": {"monitors": ["redis"]},
            "auth": {"monitors": ["auth-health"], "depends_on": ["database"]},
            "payments": {"monitors": ["payments-health", "payments-dns"]},
            "api": {
                "monitors": ["api-health", "api-orders", "api-checkout"],
                "depends_on": ["database", "cache", "auth", "payments"],
                "deploys": [self.url("api")],
            },
            "indexer": {"monitors": ["indexer"]},
            "search": {"monitors": ["search-query", "search-freshness"], "depends_on": ["indexer"]},
            "storefront": {
                "monitors": ["home", "cart", "www-dns"],
                "depends_on": ["api", "search"],
                "deploys": [self.url("storefront", "/")],
            },
        } | {name: {"monitors": [name]} for name in TOOLS}

    def close(self) -> None:
        for part in (*self.sites.values(), self.zone, self._client):
            part.close()
