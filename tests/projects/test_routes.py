"""The routes that every kind has, against a real server."""

from tests.projects.rig import SECRET
from tests.support.server import eventually
from tests.support.site import tls_context

BEAT = {"heartbeat": {"period": "1h"}}


def test_a_resource_is_created_read_replaced_patched_and_archived(api, site):
    made = api.ok("POST", "/api/monitors", {"name": "Café Home!", "http": {"url": site.url}, "paused": True})
    assert (made["id"], made["definition"]["http"]) == ("cafe-home", site.url)
    path = "/api/monitors/cafe-home"
    assert api.ok("PUT", path, made["definition"] | {"id": "cafe-home"})["revision"] == made["revision"]
    assert api.put(path, json=made["definition"] | {"id": "another"}).status_code == 422
    patched = api.ok("PATCH", path, {"name": None, "http": {"method": "HEAD"}})
    assert patched["definition"] == {"http": {"url": site.url, "method": "HEAD"}, "paused": True}
    assert api.post("/api/monitors", json={"id": "cafe-home", **BEAT}).status_code == 409
    api.ok("DELETE", path)
    assert api.get(path).status_code == api.delete(path).status_code == 404
    assert [item["id"] for item in api.items("/api/monitors", archived=True)] == ["cafe-home"]
    assert api.ok("POST", "/api/monitors", {"name": "Cafe home", **BEAT})["id"] == "cafe-home-2"


def test_an_id_is_made_from_the_target_without_its_credentials(api, site):
    url = site.url.replace("//", f"//me:{SECRET}@")
    assert api.ok("POST", "/api/monitors", {"http": url, "paused": True})["id"] == "127-0-0-1"
    assert api.ok("POST", "/api/notifications", {"webhook": f"{site.url}/{SECRET}"})["id"] == "webhook"


def test_a_stale_etag_changes_nothing(api):
    api.ok("POST", "/api/tags", {"id": "web"})
    read = {"If-Match": api.get("/api/tags/web").headers["ETag"]}
    assert api.patch("/api/tags/web", json={"color": "#F00"}, headers=read).status_code == 200
    for method in ("PUT", "PATCH", "DELETE"):
        assert api.request(method, "/api/tags/web", json={}, headers=read).status_code == 412
    assert api.ok("GET", "/api/tags/web")["color"] == "#ff0000"


def test_permission_and_absence_come_before_mistakes_which_carry_their_places(api, server):
    wrong = {"steps": [{"clik": {}}]}
    assert server.client(api.org, "viewer").post("/api/shared-steps", json=wrong).status_code == 403
    assert api.put("/api/shared-steps/none", json=wrong).status_code == 404
    (problem,) = api.post("/api/shared-steps", json=wrong | {"id": "login"}).json()["error"]["problems"]
    assert problem == {
        "kind": "shared_steps",
        "id": "login",
        "path": ["steps", 0, "clik"],
        "message": "unknown key; did you mean 'click'?",
        "code": "invalid",
    }
    for body in ({"json": [1]}, {"json": {"id": 1}}, {"json": {}}, {"content": "id=x"}, {}):
        assert api.post("/api/variables", **body).status_code == 422


def test_the_description_has_each_kinds_own_schema(api):
    described = api.ok("GET", "/api/openapi.json")
    body = described["paths"]["/api/monitors"]["post"]["requestBody"]
    schema = described["components"]["schemas"][body["content"]["application/json"]["schema"]["$ref"].split("/")[-1]]
    assert body["required"]
    assert {"id", "http", "flow", "every"} <= schema["properties"].keys()


def test_tags_count_their_users_and_cannot_be_removed_while_they_have_any(api):
    api.ok("POST", "/api/monitors", {"id": "job", "tags": ["Team/Payments"], **BEAT})
    assert [(tag["id"], tag["used_by"]) for tag in api.items("/api/tags")] == [("team/payments", {"monitor": 1})]
    assert api.post("/api/tags", json={"name": "TEAM/payments"}).status_code == 409
    assert len(api.items("/api/monitors", tag=["other", "TEAM/PAYMENTS"])) == 1
    assert api.delete("/api/tags/Team/Payments").status_code == 409
    api.ok("DELETE", "/api/monitors/job")
    api.ok("DELETE", "/api/tags/Team/Payments")


def test_an_uploaded_file_serves_as_a_ca_file(api, ca, make_site):
    site = make_site(tls=tls_context(ca.issue_cert("127.0.0.1")))
    pem = b"\xef\xbb\xbf" + ca.cert_pem.bytes().replace(b"\n", b"\r\n")
    stored = api.put("/api/variables/CA/file", files={"file": ("ca.pem", pem)}, data={"origins": site.url}).json()
    assert (stored["type"], stored["definition"]) == ("file", {"file": "ca.pem", "origins": [site.url]})
    api.ok("POST", "/api/monitors", {"id": "own", "every": "1s", "http": {"url": site.serve("/"), "ca_file": "${CA}"}})
    eventually(lambda: api.ok("GET", "/api/monitors/own")["status"] == "up")


def test_a_file_that_is_too_large_binary_or_empty_is_refused(api):
    for content, cause in ((b"x" * 512_001, "larger than 512 KB"), (b"\x30\x82\x01", "not UTF-8"), (b"", "empty")):
        answer = api.put("/api/variables/CA/file", files={"file": ("ca.der", content)})
        assert answer.status_code == 422
        assert cause in answer.text
    assert api.items("/api/variables") == []
