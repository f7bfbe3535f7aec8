"""Who may see each page, and a project that fills them all. A new page needs a line here.

A `{placeholder}` stands for a real object, as in tests/api/routes.py.
"""

from functools import partial
from typing import NamedTuple

from tests.api.tenants import PLACEHOLDER, SECRET, Tenant
from tests.deployments.test_watches import FINISHED, HEADER, HOLDER, WATCH
from tests.runs.flows import ONCE_A_YEAR, ended, first_run
from tests.support.server import eventually

MARK = "x-mark"
# Wherever it got out of its place, there would be an element or an attribute called MARK. It has no place to break.
MARKUP = f"javascript:alert(1)//\"{MARK}=''{MARK}=\"</textarea></title></script><{MARK}>&lt;"


class Page(NamedTuple):
    least_role: str | None
    """None for a door."""
    path: str
    quotes: bool = True
    """Whether MARKUP is in its content."""

    @property
    def key(self):
        return PLACEHOLDER.sub("{}", self.path.partition("?")[0])

    @property
    def names_an_object(self):
        return "{}" in self.key


door = partial(Page, None, quotes=False)
viewer, editor, admin = (partial(Page, role) for role in ("viewer", "editor", "admin"))

PAGES = [
    *map(door, ("/setup", "/sign-in", "/invitation")),
    viewer("/"),
    viewer("/monitors"),
    viewer("/monitors/{monitor}?run={run}"),
    viewer("/monitors/{heartbeat}"),
    editor("/new/monitor"),
    editor("/monitors/{monitor}/edit"),
    viewer("/settings/locations", quotes=False),
    viewer("/settings/locations/{location}", quotes=False),
    viewer("/alerts"),
    viewer("/alerts/deliveries"),
    viewer("/alerts/{alert}"),
    *(viewer(path) for path in ("/incidents", "/incidents/{sre_incident}", "/services", "/services/{service}")),
    viewer("/incidents/{sre_incident}/causes"),
    viewer("/investigations/{investigation}"),
    viewer("/connectors"),
    editor("/new/service", quotes=False),
    editor("/services/{service}/edit"),
    viewer("/repairs/{repair}"),
    viewer("/canaries"),
    viewer("/canaries/{plan}"),
    viewer("/deploys"),
    viewer("/deploys/{watch}"),
    viewer("/deploys/{finished_watch}"),
    viewer("/deploys/{canary}"),
    *(viewer(f"/{kind}s{end}") for kind in ("test", "job", "requirement") for end in ("", f"/{{{kind}}}")),
    *(editor(f"/{kind}s/{{{kind}}}/edit") for kind in ("test", "job", "requirement")),
    *(editor(f"/new/{kind}", quotes=False) for kind in ("test", "job", "requirement", "status-page")),
    editor("/playground", quotes=False),
    viewer("/runs"),
    viewer("/runs/{job_run}"),
    viewer("/status-pages"),
    *(viewer(f"/status-pages/{{page}}{tab}") for tab in ("", "/components", "/sharing", "/domain")),
    *(editor(f"/status-pages/{{page}}{tab}") for tab in ("/appearance", "/edit")),
    admin("/status-pages/{page}/subscribers"),
    viewer("/settings"),
    *(viewer(f"/settings/{tab}") for tab in ("channels", "variables", "tags", "maintenance", "members", "projects")),
    viewer("/settings/models", quotes=False),
    editor("/new/requirement-drafts", quotes=False),
    viewer("/settings/account", quotes=False),
    *(admin(f"/settings/{tab}") for tab in ("tokens", "audit")),
    *(editor(f"/new/{kind}", quotes=False) for kind in ("channel", "variable", "tag")),
    editor("/new/maintenance"),
    editor("/settings/channels/{notification}"),
    editor("/settings/variables/{variable}", quotes=False),
    editor("/settings/variables/{plain_variable}"),
    editor("/settings/tags/{tag}"),
    editor("/settings/maintenance/{maintenance}"),
]


class Furnished(Tenant):
    """One of everything, with MARKUP in every text that a user or a target chooses."""

    def __init__(self, http, db, site):
        super().__init__(http, db, site)
        self.site = site
        site.serve("/refusing", f"{MARKUP} {SECRET}", status=400)
        self.ok("PATCH", "/api/projects/{project}", {"name": MARKUP})
        self.made["plan"] = self._named("canary-plans", flow=self._flow(), **ONCE_A_YEAR)
        self.made["notification"] = self._named("notifications", webhook="{site}/refusing?key=" + SECRET)
        self.made["tag"] = self._named("tags")
        self.made["plain_variable"] = self._post("variables", {"value": MARKUP, "secret": False})
        self._add_checks()
        self._add_services()
        self._add_status_page()
        self._add_deploys()
        self.secrets = [SECRET, self["key_secret"], self["invitation_secret"], *self._add_credentials()]
        self._drift()

    def _named(self, section, **definition):
        return self._post(section, {"name": MARKUP} | definition)

    def _flow(self):
        self.site.serve("/shop", "<h1>Shop</h1>", headers={"Content-Type": "text/html"})
        return {"url": "{site}/shop", "outcomes": {"text": "Shop"}}

    def _drift(self):
        assert first_run(self, self["plan"])["status"] == "up"
        self.ok("POST", "/api/canary-plans/{plan}/baseline")
        text = MARKUP.replace("&", "&amp;").replace("<", "&lt;")
        self.site.serve("/shop", f"<h1>Shop</h1><button>{text}</button>", headers={"Content-Type": "text/html"})
        ended(self, self.ok("POST", "/api/canary-plans/{plan}/trigger"))

    def _add_checks(self):
        self.site.serve("/echo", "Hello", headers={"X-Said": f"{SECRET} {MARKUP}"})
        failing = {
            "http": {"url": "{site}/echo", "auth": {"bearer": SECRET}},
            "expect": {"headers": {"X-Said": MARKUP}},
        }
        tags, told = {"tags": [MARKUP[:50], "{tag}"]}, {"notify": ["{notification}"]}
        self.made["monitor"] = self._named("monitors", fail_after=1, **failing, **tags, **told, **ONCE_A_YEAR)
        self.made["heartbeat"] = self._named("monitors", heartbeat={"period": "1d"}, depends_on=["{plan}"])
        self.made["test"] = self._named("tests", **failing, **tags)
        self.made["job"] = self._named("jobs", tests=["{test}"], **tags, **told)
        self.made["requirement"] = self._named("requirements", description=MARKUP, tests=["{test}"], **tags)
        self.made["maintenance"] = self._named("maintenance", duration="1s", monitors=["{heartbeat}"], **ONCE_A_YEAR)
        file = {"file": (f"<{MARK}>'.txt", MARKUP.encode())}
        path = self.filled("/api/requirements/{requirement}/documents")
        assert self.http.post(path, files=file, headers=self._owner).is_success
        self.http.post(self.filled("/api/ping/{ping}/fail"), content=MARKUP)
        assert self["run"] and self["job_run"] and self["delivery"]
        self.made["alert"] = eventually(lambda: self.items("/api/alerts", monitor=self["monitor"]))[0]["id"]
        self.ok("POST", "/api/alerts/{alert}/ack", {"comment": MARKUP})

    def _add_services(self):
        texts = {"description": MARKUP, "owners": [MARKUP], "deploys": [MARKUP], "monitors": ["{monitor}"]}
        self.made["service"] = self._named("sre/services", depends_on=[self._named("sre/services", **texts)], **texts)
        asked = {"prometheus": {"url": "{site}", "auth": {"bearer": SECRET}}, "queries": {"a": MARKUP}}
        self.made["connector"] = self._named("sre/connectors", **asked)
        self.ok("POST", "/api/sre/incidents/{sre_incident}/comments", {"comment": MARKUP})

    def _add_status_page(self):
        components = {MARKUP: ["{monitor}"]}
        self.made["page"] = self._named("status-pages", description=MARKUP, components=components, domain="a.example")
        for status in ("resolved", "investigating"):
            incident = {"title": MARKUP, "message": MARKUP, "components": [MARKUP], "status": status, "notify": False}
            self.ok("POST", "/api/status-pages/{page}/incidents", incident)

    def _add_deploys(self):
        header = HEADER | {"guard": MARKUP, "release": MARKUP, "deadline_s": 300}
        for name, events in (("watch", [WATCH]), ("finished_watch", [WATCH, FINISHED | {"reason": MARKUP}])):
            self.made[name] = self.make_unique()
            opening = {"guard": self[name], "holder": HOLDER, "header": header, "ids": {"name": MARKUP}}
            self.ok("PUT", f"/api/deployments/{self[name]}/watch", opening)
            self.ok(
                "PUT", f"/api/deployments/{self[name]}/heartbeat", {"holder": HOLDER, "offset": 1, "events": events}
            )
        texts = {name: [MARKUP] for name in ("reasons", "warnings", "doubts")}
        summary = texts | {
            "formatVersion": 1, "mode": "full", "duration": MARKUP, "consoleErrors": 1, "baseline": None,
            "avgResponseTime": 1, "p95ResponseTime": 1, "samples": [{"at": 0, "responseTime": 1}],
            "alerts": [{"check": 1, "severity": "CRITICAL", "message": MARKUP}],
            "rollback": {"command": MARKUP, "candidatesCommand": MARKUP, "notes": [MARKUP]},
        }  # fmt: skip
        report = {"url": MARKUP, "release": MARKUP, "is_over": True, "verdict": "BROKEN", "summary": summary}
        self.made["canary"] = self.ok("PUT", f"/api/deployments/{self.make_unique()}/canary", report)["id"]

    def _add_credentials(self):
        """Returns those that are shown once, and never again."""
        joining = {"secret": self.make_invitation_secret(), "name": MARKUP, "password": f"{SECRET} is long enough"}
        assert self.http.post("/api/invitation/accept", json=joining).is_success
        self.http.cookies.clear()
        hook = {"url": "{site}/?key=" + SECRET}
        return [
            self.ok("POST", "/api/tokens", {"name": MARKUP})["token"],
            self.ok("POST", "/api/jobs/{job}/keys", {"name": MARKUP})["key"],
            self.ok("POST", "/api/status-pages/{page}/subscribers", hook)["secret"],
        ]
