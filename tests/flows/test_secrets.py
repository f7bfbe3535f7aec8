from pathlib import Path

import pytest

from tests.flows.rig import (
    DASHBOARD,
    EMAIL_FIELD,
    FILL_PASSWORD,
    PASSWORD,
    PASSWORD_FIELD,
    SEES_DASHBOARD,
    USER,
    Shop,
    form,
    manifest_of,
)
from tests.support.checking import write_manifest

REPORTS_TYPING = "<script>oninput = (event) => fetch('/typed', {method: 'POST', body: event.target.value})</script>"


def typed_on(site):
    return [request.body.decode() for request in site.seen if request.path == "/typed"]


@pytest.mark.parametrize("way_there", ["<script>location = '{}'</script>", "<iframe src='{}'></iframe>"])
def test_a_secret_is_typed_on_another_origin_only_if_the_flow_names_it(flows, site, make_site, way_there):
    provider = Shop(make_site())
    provider.login += REPORTS_TYPING
    flow = provider.flow(url=site.serve("/", way_there.format(provider.site.url + "/login")))
    public_user = {"LOGIN_USER": {"value": USER, "secret": False}}
    result = flows.run(flow, variables=public_user)
    assert result.reason == "step" and result.message.startswith("step 2 ") and provider.site.url in result.message
    assert PASSWORD not in typed_on(provider.site)
    flows.passes(flow | {"origins": [provider.site.url]})
    assert PASSWORD in typed_on(provider.site)


def test_a_secret_does_not_follow_the_focus_into_another_origins_frame(flows, shop, make_site):
    widget = make_site()
    frame = widget.serve("/", "<input id=i><script>onfocus = () => i.focus()</script>" + REPORTS_TYPING)
    stealing = PASSWORD_FIELD.replace("<input", '<input onfocus="frames[0].focus()"')
    shop.login = form(EMAIL_FIELD + stealing) + f"<iframe src={frame}></iframe>"
    assert flows.run(shop.flow()).message.endswith("the field does not take the value")
    assert typed_on(widget) == []


def test_a_failures_picture_is_the_same_whatever_the_password(flows, site):
    echo = "<input aria-label=Password oninput='this.blur(); echo.innerText = `You typed ${this.value}`'><p id=echo>"
    flow = {"url": site.serve("/", echo), "steps": [FILL_PASSWORD], "outcomes": [SEES_DASHBOARD]}
    flows.run(flow)
    assert not Path(".pitbird").exists()
    pictures = [
        Path(flows.run(flow | {"screenshot": True}, password=password).details["screenshot"]).read_bytes()
        for password in (PASSWORD, "quite-another-and-longer-password")
    ]
    assert pictures[0].startswith(b"\x89PNG") and pictures[0] == pictures[1]


def test_nothing_of_the_page_or_of_what_was_typed_is_in_any_file_or_message(pitbird, site):
    def serve(button, last_page):
        fields = """<label>Email <input name=zqx_name id=zqx_id class=zqx_class placeholder=zqx_hint></label>
            <label>Password <input type=password></label><input type=hidden value=zqx_token><zqx-tag role=zqx_role>"""
        login = "<title>zqx_title</title><p>zqx_copy</p>" + form(
            fields, f"<button id=go>{button}</button>", "/zqx_post"
        )
        site.redirect("/", "/zqx_path?zqx_query#zqx_fragment")
        site.serve("/zqx_path", login, headers={"Set-Cookie": "zqx_cookie=zqx_crumb"})
        site.serve("/zqx_post", last_page)

    steps = [{"fill": {"label": "Email", "value": "zqx_literal"}}, FILL_PASSWORD, {"click": {"css": "#go"}}]
    flow = {"url": site.url, "kind": "login", "steps": steps, "outcomes": [SEES_DASHBOARD]}
    manifest = write_manifest(manifest_of({"login": flow}, timeout="4s", password="zqx_password"))
    serve("zqx_button", DASHBOARD)
    runs = [pitbird("baseline", "--json")]
    serve("zqx_renamed", "<input required>zqx_error<script>throw {name: 'zqx_thrown', message: 'zqx_why'}</script>")
    runs.append(pitbird("check", "--json", "--junit", "report.xml"))
    serve("zqx_button", "Wrong password zqx_password")
    runs.append(pitbird("check"))

    assert [run.code for run in runs] == [0, 1, 1]
    assert len(runs[1].json["results"][0]["drift"]["findings"]) == 3
    files = [path for path in Path().rglob("*") if path.is_file() and path != manifest]
    assert {"pitbird.baselines.json", "report.xml", "accounts.json"} <= {path.name for path in files}
    for text in [*(run.out + run.err for run in runs), *(f"{path} {path.read_text()}" for path in files)]:
        assert "zqx" not in text.lower()
    assert not {"Email", "Dashboard", "#go", "button"} & set(Path("pitbird.baselines.json").read_text().split('"'))


def test_a_host_that_comes_from_a_secret_is_not_kept(flows, site):
    site.serve("/", DASHBOARD)
    flow = {"url": f"http://${{HOST}}:{site.port}", "outcomes": [SEES_DASHBOARD]}
    assert flows.passes(flow, variables={"HOST": "127.0.0.1"}).trace.hosts == ("***",)


def test_a_password_that_is_written_out_is_not_typed_on_another_origin_either(flows, shop, make_site):
    steps = [{"fill": {"label": "Password", "value": PASSWORD}}]
    result = flows.run(shop.flow(steps, url=make_site().redirect("/", shop.site.url + "/login")))
    assert "no secret is typed on" in result.message
