import re
from base64 import b64encode
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitbird.errors import ConflictError, InputError
from pitbird.statuspages import colors, documents, incidents
from tests.manifests.rig import Commands, idle, write
from tests.statuspages.rig import DOMAIN, png

SVG = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'


def test_an_address_is_the_id_where_that_is_free_and_stays_its_pages_for_good(server, api, make_page):
    first = make_page(name="First")
    second = make_page(api=server.client(f"{api.org}-2"), id=first.id, name="Second")
    assert first.url == f"{server.url}/status/{first.id}"
    assert re.fullmatch(f"{first.url}-\\w{{4}}", second.url)
    assert (first.summary()["name"], second.summary()["name"]) == ("First", "Second")
    api.ok("DELETE", first.path)
    assert first.get().status_code == 404
    assert make_page(api=server.client(f"{api.org}-3"), id=first.id).url not in (first.url, second.url)
    assert make_page(id=first.id).url == first.url


@pytest.mark.parametrize("page_id", ["Café_Zürich", "状态", "_", "x" * 128])
def test_any_id_gets_an_address_that_works(make_page, page_id):
    page = make_page(id=page_id)
    assert re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,63}", page.url.rpartition("/")[2])
    assert page.summary()["name"] == page_id


def test_only_an_admin_publishes_a_page_or_touches_its_domain(server, api, make_page):
    editor = server.client(api.org, "editor")
    assert editor.post("/api/status-pages", json={"id": "open", "public": True}).status_code == 403
    assert api.items("/api/status-pages") == []
    page = make_page(api=editor, public=False)
    for change in ({"public": True}, {"domain": DOMAIN}):
        assert editor.patch(page.path, json=change).status_code == 403
        api.ok("PATCH", page.path, change)
    assert page.change(name="Renamed")["definition"] == {"name": "Renamed", "public": True, "domain": DOMAIN}
    assert editor.patch(page.path, json={"domain": None}).status_code == editor.delete(page.path).status_code == 403
    page.change(public=False)
    assert page.get().status_code == 404


@pytest.mark.parametrize(
    ("definition", "why"),
    [
        ({"colors": {"accent": "red; } body { display: none"}}, "expected a colour"),
        ({"colors": {"header": None}}, "in quotes"),
        ({"timezone": "${ZONE}"}, "not a time zone"),
        ({"logo": "logo.png"}, "a server reads no files"),
        ({"logo": f"data:image/png;base64,{b64encode(SVG).decode()}"}, "SVG is not taken"),
        ({"logo": "data:image/png;base64,é"}, "expected base64"),
        *(
            ({"domain": name}, "expected a domain")
            for name in ("localhost", "a.localhost", "127.0.0.1", "::1", "0x7f.1")
        ),
        *(({"domain": name}, "expected a host") for name in ("https://shop.test", "*.shop.test", "")),
        ({"components": {"Web": "absent"}}, "there is no monitor"),
        ({"components": {str(number): [] for number in range(101)}}, "at most 100 components"),
        ({"subscribe": {"email": "hook"}}, "not an email channel"),
    ],
)
def test_a_wrong_definition_is_refused_with_its_reason(api, definition, why):
    api.ok("POST", "/api/notifications", {"id": "hook", "webhook": "https://hooks.invalid/"})
    refused = api.post("/api/status-pages", json=definition)
    assert (refused.status_code, why in refused.text) == (422, True), refused.text


def test_a_logo_is_served_as_what_it_is_and_can_run_nothing(api, make_page):
    page = make_page()
    for content in (SVG, b"", png() + bytes(100_000)):
        assert api.put(f"{page.path}/logo", files={"file": ("logo.png", content, "image/png")}).status_code == 422
    assert api.put(f"{page.path}/logo", files={"file": ("a.html", png() + SVG, "text/html")}).is_success
    logo = page.get("/logo")
    assert (logo.content, logo.headers["content-type"]) == (png() + SVG, "image/png")
    assert (logo.headers["x-content-type-options"], "sandbox" in logo.headers["content-security-policy"]) == (
        "nosniff",
        True,
    )


def test_deploy_diff_and_pull_cover_the_whole_page(api, capsys, monkeypatch, silent_mail):
    for name, value in api.env.items():
        monkeypatch.setenv(name, value)
    page = {"name": "Shop", "public": True, "components": {"Web": "a", "API": "a"}, "timezone": "Asia/Tokyo"}
    page |= {"logo": "logo.png", "colors": {"accent": "#0AF"}, "subscribe": {"email": "mail"}, "domain": "Bücher.test."}
    manifest = {"name": "shop", "monitors": {"a": idle()}, "notifications": {"mail": silent_mail}}
    Path("logo.png").write_bytes(png())
    cli = Commands(capsys)
    cli.deploy(manifest | {"status_pages": {"shop": page}})
    stored = api.ok("GET", "/api/status-pages/shop")
    assert api.get(f"{stored['url']}/logo").content == png()
    assert (stored["definition"]["colors"], stored["domain"]["name"]) == ({"accent": "#00aaff"}, "xn--bcher-kva.test")
    cli.ok("pull", "-o", "pulled/pitbird.yaml")
    assert cli.changes("diff", "-f", "pulled/pitbird.yaml") == cli.changes("diff") == []
    Path("logo.png").write_bytes(png(32))
    assert cli.changes("diff") == [("update", "status_page", "shop")]
    cli.deploy(manifest | {"status_pages": {"shop": page}})
    cli.deploy(manifest | {"status_pages": {"shop": page | {"components": {"API": "a", "Web": "a"}}}})
    assert [one["name"] for one in api.get(f"{stored['url']}/status.json").json()["components"]] == ["API", "Web"]
    assert (
        "there is no 'post'"
        in cli("validate", "-f", write({"status_pages": {"a": {"subscribe": {"email": "post"}}}})).err
    )


def test_an_incident_goes_through_its_stages_and_can_be_corrected(api, make_page):
    page = make_page(components={"Web": []})
    incident = page.report(components=[" web"])
    assert incident["components"] == ["Web"]
    path = f"{page.path}/incidents/{incident['id']}"
    page.update(incident, "resolved", "Over.")
    assert api.items(f"{page.path}/incidents", open=True) == []
    page.update(incident, "monitoring", "It came back.")
    api.ok("PATCH", path, {"title": " Two\nlines ", "impact": "critical"})
    edited = api.ok("PATCH", f"{path}/updates/{incident['updates'][0]['id']}", {"message": "Corrected."})
    assert (edited["title"], edited["status"], edited["resolved_at"]) == ("Two lines", "monitoring", None)
    assert [update["message"] for update in edited["updates"]] == ["It came back.", "Over.", "Corrected."]
    assert (page.summary()["incidents"], api.ok("GET", page.path)["open_incidents"]) == ([edited], 1)
    api.ok("DELETE", path)
    assert page.summary()["incidents"] == []
    assert len(api.items("/api/audit", action="status_incident")) == 6


def test_incidents_are_bounded_and_one_can_always_be_resolved(shop):
    shop.page()
    for wrong in ({"components": ["Absent"]}, {"started_at": "2999-01-01T00:00Z"}, {"started_at": "0001-01-01T00:00Z"}):
        with pytest.raises(InputError):
            shop.report(**wrong)
    first, *_ = (shop.report() for _ in range(incidents.MOST_OPEN))
    with pytest.raises(ConflictError, match="open incidents"):
        shop.report()
    for _ in range(incidents.MOST_UPDATES - 1):
        shop.update(first, "monitoring")
    with pytest.raises(ConflictError, match="only its end"):
        shop.update(first, "monitoring")
    assert shop.update(first, "resolved").resolved_at == shop.clock.now


@given(st.binary(min_size=3, max_size=3))
def test_text_can_be_read_on_and_in_any_colour(channels):
    color = f"#{channels.hex()}"
    assert colors.contrast(colors.ink_on(color), color) >= 4.5
    for background, others in ((colors.LIGHT, "#ffffff"), (colors.DARK, "#101318")):
        assert min(colors.contrast(colors.readable(color, background), one) for one in (background, others)) >= 4.5


def test_contrast_is_wcags_and_is_held_against_the_stylesheets_backgrounds():
    assert (colors.contrast("#000000", "#ffffff"), round(colors.contrast("#767676", "#ffffff"), 2)) == (21, 4.54)
    sheet = documents.asset("status.css").body.decode()
    assert f"--page: {colors.LIGHT}" in sheet
    assert f"--card: {colors.DARK}" in sheet


@pytest.mark.parametrize(
    ("before", "after", "deed"),
    [
        ({}, {"public": True}, "publish"),
        ({"domain": DOMAIN}, {}, "change the domain of"),
        ({"domain": DOMAIN}, None, "change the domain of"),
        ({"public": True, "domain": DOMAIN}, {"public": True, "domain": DOMAIN.upper(), "name": "Shop"}, None),
    ],
)
def test_diff_warns_an_editor_of_exactly_the_deploys_that_would_be_refused(server, api, before, after, deed):
    def bundle(page):
        return {"name": "shop", "resources": {"status_pages": {} if page is None else {"shop": page}}}

    editor, deploy = server.client(api.org, "editor"), "/api/manifests/deploy?force=true&allow_mass_removal=true"
    assert api.post(deploy, json=bundle(before)).is_success
    assert api.ok("POST", "/api/manifests/diff", bundle(after))["notices"] == []
    notices = editor.ok("POST", "/api/manifests/diff", bundle(after))["notices"]
    assert [f"may {deed} status page 'shop'" in notice for notice in notices] == ([True] if deed else [])
    assert editor.post(deploy, json=bundle(after)).status_code == (403 if deed else 200)
