"""Who may call each route, and a valid call of it. A new route needs a line here.

A `{placeholder}` stands for a real object of the tenant (see tenants.py), which another tenant must not find.
"""

from functools import partial
from typing import Any, NamedTuple

from tests.accounts.rig import PASSWORD
from tests.api.tenants import HOLDER, OPENING, PLACEHOLDER, POSTED

BUNDLE = {"name": "{manifest}", "resources": {"tags": {"web": {}}}}


class Route(NamedTuple):
    least_role: str | None
    """None if it takes no token or session."""
    call: str
    body: Any = None
    file: tuple[str, bytes] | None = None
    """Sent as the multipart field `file`."""
    shows: str | None = None
    """For a list or a stream: what the tenant sees in it, and no other does."""
    signed_in: bool = False
    """It is not for tokens."""
    makes_its_own: bool = False
    """Given the same id, another tenant gets an object of its own, and so no 404."""
    bearer: str | None = None
    """For a route that takes a key of its own, and no token or session."""
    answers: int | None = None
    """What even the rightful caller gets, where success would take a provider, a mail or a name server."""
    to_nobody: int = 401
    """The answer without credentials."""

    @property
    def key(self):
        return PLACEHOLDER.sub("{}", self.call.partition("?")[0])


public, viewer, editor, admin = (partial(Route, role) for role in (None, "viewer", "editor", "admin"))
agent = partial(public, bearer="{agent_secret}", makes_its_own=True)


def drafts(name):
    section, body = POSTED[name][0], {"http": "{site}"}
    return [
        editor(f"POST /api/{section}/try", body),
        editor(f"POST /api/{section}/{{{name}}}/try", body),
        editor(f"POST /api/{section}/to-yaml", {"definition": body}),
        editor(f"POST /api/{section}/from-yaml", {"yaml": "ping: shop.example"}),
    ]


def resource(name):
    section, body = POSTED[name]
    one = f"/api/{section}/{{{name}}}"
    return [
        viewer(f"GET /api/{section}", shows=f"{{{name}}}"),
        editor(f"POST /api/{section}", {"id": "{unique}", **body}),
        viewer(f"GET {one}"),
        editor(f"PUT {one}", body),
        editor(f"PATCH {one}", body),
        editor(f"DELETE {one}"),
    ]


ROUTES = [
    public("GET /livez"),
    public("GET /healthz"),
    public("GET /api/openapi.json"),
    editor("POST /api/playground/runs", {"format": "yaml", "source": "http: {site}"}, signed_in=True),
    editor("POST /api/playground/tests", {"format": "yaml", "source": "http: {site}", "name": "a"}, signed_in=True),
    # A run is its author's alone, and the rightful caller here is another member.
    *(editor(f"GET /api/playground/runs/{{play}}{end}", signed_in=True, answers=404) for end in ("", "/progress")),
    editor("POST /api/playground/runs/{play}/stop", signed_in=True, answers=404),
    *(public(f"{how} /api/ping/{{ping}}{end}") for how in ("GET", "POST", "HEAD") for end in ("", "/start", "/fail")),
    # tests/monitors/test_pushes.py has their rightful callers.
    *(
        public(f"{how} /api/push/{{unique}}{end}", answers=404)
        for how in ("GET", "POST", "HEAD", "PUT", "PATCH", "DELETE", "OPTIONS")
        for end in ("", "/")
    ),
    *(public(f"POST /api/v1/endpoints/{{unique}}/external{end}?success=true", answers=401) for end in ("", "/")),
    public("POST /api/setup", {"secret": "made-up", "email": "a@example.test", "password": PASSWORD}, answers=403),
    public("POST /api/sign-in", {"email": "{email}", "password": PASSWORD}),
    public("POST /api/invitation/preview", {"secret": "{invitation_secret}"}),
    public("POST /api/invitation/accept", {"secret": "{invitation_secret}", "password": PASSWORD}),
    public("GET /api/oidc/start", answers=404),
    public("GET /api/oidc/callback", answers=404),
    viewer("POST /api/sign-out", signed_in=True),
    viewer("PUT /api/session/project", {"project": "{project}"}, signed_in=True),
    viewer("PUT /api/password", {"current_password": PASSWORD, "new_password": PASSWORD}, signed_in=True),
    viewer("GET /api/whoami", shows="{project}"),
    viewer("GET /api/projects", shows="{project}"),
    admin("POST /api/projects", {"name": "{unique}"}, signed_in=True),
    admin("PATCH /api/projects/{project}", {"name": "renamed"}),
    # It is the tenant's first. tests/manifests/test_closing.py deletes another.
    Route("owner", "DELETE /api/projects/{project}", signed_in=True, answers=409),
    viewer("GET /api/members", shows="{member}"),
    admin("PATCH /api/members/{member}", {"role": "editor"}, signed_in=True),
    admin("PUT /api/members/{member}/project-role", {"role": "editor"}, signed_in=True),
    admin("DELETE /api/members/{member}", signed_in=True),
    viewer("GET /api/locations", shows="{location}"),
    admin("POST /api/locations", {"id": "{unique}"}),
    viewer("GET /api/locations/{location}"),
    admin("PATCH /api/locations/{location}", {"notify": ["{notification}"]}),
    admin("DELETE /api/locations/{location}"),
    admin("GET /api/locations/{location}/tokens"),
    admin("POST /api/locations/{location}/tokens"),
    admin("DELETE /api/locations/{location}/tokens/{agent_token}"),
    agent("POST /api/agent/poll", {"instance": "one", "version": "1"}),
    agent("GET /api/agent/monitors"),
    agent("POST /api/agent/results", {"instance": "one", "results": []}),
    agent("POST /api/agent/runs", {"instance": "one", "result": [1, 1, 0, "ok", ""]}),
    admin("GET /api/invitations", shows="{invitation}", signed_in=True),
    admin("POST /api/invitations", {"email": "new@example.test"}, signed_in=True),
    admin("DELETE /api/invitations/{invitation}", signed_in=True),
    admin("GET /api/tokens", shows="{token}"),
    admin("POST /api/tokens", {"name": "ci"}),
    admin("DELETE /api/tokens/{token}"),
    admin("GET /api/audit", shows="{invitation}"),
    admin("GET /api/audit?action=monitor", shows="{monitor}"),
    viewer("GET /api/events", shows="{monitor}"),
    viewer("GET /api/events?run={run}", shows="{run}"),
    viewer("GET /metrics", shows="{monitor}"),
    *resource("variable"),
    editor("PUT /api/variables/{variable}/file", file=("ca.pem", b"text"), makes_its_own=True),
    *resource("tag"),
    *resource("shared_steps"),
    *resource("maintenance"),
    *resource("notification"),
    editor("POST /api/notifications/{notification}/test"),
    viewer("GET /api/deliveries", shows="{delivery}"),
    viewer("GET /api/alerts", shows="{alert}"),
    viewer("GET /api/alerts/{alert}"),
    editor("POST /api/alerts/{alert}/ack", {"comment": "On it"}),
    editor("POST /api/alerts/{alert}/resolve"),
    *resource("monitor"),
    editor("POST /api/monitors/bulk", {"ids": ["{monitor}"], "action": "pause"}),
    editor("POST /api/monitors/{monitor}/pause"),
    editor("POST /api/monitors/{monitor}/resume"),
    editor("POST /api/monitors/{monitor}/run"),
    editor("POST /api/monitors/{heartbeat}/rotate-ping-url"),
    viewer("GET /api/uptime", shows="{monitor}"),
    viewer("GET /api/uptime?format=csv", shows="{monitor}"),
    *(viewer(f"GET /api/monitors/{{monitor}}/{it}") for it in ("uptime", "outages", "results", "failures", "series")),
    admin("DELETE /api/monitors/{monitor}/history"),
    viewer("GET /api/runs", shows="{run}"),
    viewer("GET /api/runs/{run}"),
    editor("POST /api/runs/{unfinished_run}/cancel"),
    *resource("plan")[:3],
    editor("POST /api/canary-plans/{plan}/trigger"),
    editor("POST /api/canary-plans/{passed_plan}/baseline"),
    viewer("GET /api/canary-plans/{plan}/baselines"),
    viewer("GET /api/canary-plans/{plan}/runs"),
    viewer("GET /api/deployments", shows="{watch}"),
    editor("GET /api/deployments/lineage?guard={guard}", shows="{watch}", makes_its_own=True),
    viewer("GET /api/deployments/{watch}"),
    viewer("GET /api/deployments/{watch}/record"),
    editor("DELETE /api/deployments/{canary}"),
    editor("POST /api/deployments/{obedient_watch}/rollback"),
    editor("PUT /api/deployments/{canary}/canary", {"url": "{site}"}, makes_its_own=True),
    editor("PUT /api/deployments/{watch}/watch", OPENING, makes_its_own=True),
    editor("PUT /api/deployments/{watch}/lease", {"holder": HOLDER}),
    editor("PUT /api/deployments/{watch}/heartbeat", {"holder": HOLDER}),
    *drafts("monitor"),
    *drafts("test"),
    *resource("test"),
    editor("POST /api/tests/{test}/run"),
    *resource("job"),
    editor("POST /api/jobs/{job}/run"),
    public("POST /api/jobs/{job}/trigger", bearer="{key_secret}"),
    admin("GET /api/jobs/{job}/keys", shows="{key}"),
    admin("POST /api/jobs/{job}/keys", {"name": "ci"}),
    admin("DELETE /api/jobs/{job}/keys/{key}"),
    viewer("GET /api/runs/{job_run}/junit"),
    viewer("GET /api/sre/incidents", shows="{sre_incident}"),
    viewer("GET /api/sre/incidents/{sre_incident}"),
    viewer("GET /api/sre/incidents/{sre_incident}/timeline"),
    editor("POST /api/sre/incidents/{sre_incident}/comments", {"comment": "On it"}),
    editor("POST /api/sre/incidents/{sre_incident}/resolve", {"comment": "Fixed"}),
    viewer("GET /api/sre/incidents/{sre_incident}/triage"),
    editor("POST /api/sre/incidents/{sre_incident}/investigations", {"live": False}),
    viewer("GET /api/sre/incidents/{sre_incident}/investigations"),
    viewer("GET /api/sre/investigations/{investigation}"),
    editor("POST /api/tests/{test}/repairs", {}, answers=409),
    editor("POST /api/monitors/{plan}/repairs", {}),
    viewer("GET /api/repairs", shows="{repair}"),
    viewer("GET /api/repairs/{repair}"),
    editor("POST /api/repairs/{repair}/apply", {}, answers=409),
    editor("POST /api/repairs/{repair}/cancel"),
    editor("POST /api/sre/incidents/{sre_incident}/ask", {"question": "Why?"}, answers=409),
    editor("POST /api/sre/incidents/{sre_incident}/brief", {}),
    *resource("connector"),
    editor("POST /api/sre/connectors/{connector}/test"),
    *resource("service"),
    viewer("GET /api/sre/services/{service}/health"),
    viewer("GET /api/sre/services/{service}/dependencies"),
    viewer("GET /api/models", shows="{used_model}"),
    *(editor(f"POST /api/{it}-drafts", file=("notes.txt", b"text"), answers=409) for it in ("requirement", "analysis")),
    *resource("requirement"),
    viewer("GET /api/requirements/{requirement}/documents", shows="{document}"),
    editor("POST /api/requirements/{requirement}/documents", file=("notes.txt", b"text")),
    viewer("GET /api/requirements/{requirement}/documents/{document}"),
    editor("DELETE /api/requirements/{requirement}/documents/{document}"),
    viewer("GET /api/manifests/pull", shows="{monitor}"),
    viewer("GET /api/manifests/pull?name={manifest}", shows="{deployed}", makes_its_own=True),
    viewer("POST /api/manifests/diff", {"name": "{manifest}"}, shows="{deployed}", makes_its_own=True),
    editor(
        "POST /api/manifests/deploy?force=true&allow_mass_removal=true", BUNDLE, shows="{deployed}", makes_its_own=True
    ),
    editor("POST /api/manifests/destroy?name={manifest}&force=true", shows="{deployed}", makes_its_own=True),
    *resource("page"),
    editor("PUT /api/status-pages/{page}/logo", file=("logo.png", b"\x89PNG\r\n\x1a\n")),
    admin("POST /api/status-pages/{page}/domain/verify", answers=409),
    viewer("GET /api/status-pages/{page}/incidents", shows="{incident}"),
    editor("POST /api/status-pages/{page}/incidents", {"title": "Slow", "message": "On it"}),
    viewer("GET /api/status-pages/{page}/incidents/{incident}"),
    editor("PATCH /api/status-pages/{page}/incidents/{incident}", {"title": "Down"}),
    editor("DELETE /api/status-pages/{page}/incidents/{incident}"),
    editor("POST /api/status-pages/{page}/incidents/{incident}/updates", {"status": "resolved", "message": "Over"}),
    editor("PATCH /api/status-pages/{page}/incidents/{incident}/updates/{update}", {"message": "Looking"}),
    admin("GET /api/status-pages/{page}/subscribers", shows="{subscriber}"),
    admin("POST /api/status-pages/{page}/subscribers", {"url": "{site}/"}),
    admin("DELETE /api/status-pages/{page}/subscribers/{subscriber}"),
    public("GET /api/status-domains/ask?domain=status.example.test", answers=404),
    *(viewer(f"{how} /status/{{address}}", to_nobody=404) for how in ("GET", "HEAD")),
    *(viewer(f"{how} /status/{{address}}/{{page_file}}", to_nobody=404) for how in ("GET", "HEAD")),
    public("POST /status/{public_address}/subscribe", answers=422),
    public("GET /status/{public_address}/confirm/{unique}"),
    public("POST /status/{public_address}/confirm/{unique}", answers=422),
    *(public(f"{how} /status/{{public_address}}/unsubscribe/{{unique}}") for how in ("GET", "POST")),
]
