import time

import pytest

from tests.flows.rig import (
    CODE_PAGE,
    DASHBOARD,
    EMAIL_FIELD,
    LOGIN_STEPS,
    PASSWORD_FIELD,
    SEES_DASHBOARD,
    USER,
    click,
    findings,
    form,
)


def test_a_renamed_field_and_submit_button_are_found_by_their_place(flows, shop):
    flows.baseline(shop.flow())
    renamed = form(EMAIL_FIELD.replace("Email ", "Work address ") + PASSWORD_FIELD, "<button>Log In</button>")
    shop.login = f"<div><div>{renamed}</div></div>"
    result = flows.run(shop.flow())
    assert (result.status, result.reason) == ("degraded", "drift")
    assert findings(result) == [
        ("step_shape", "step 1: the field's name changed"),
        ("step_shape", "step 3: the button's name changed"),
    ]
    assert shop.attempts[-1]["email"] == USER


def test_a_stand_in_is_not_used_while_the_real_button_is_on_its_way(flows, shop):
    flows.baseline(shop.flow())
    shop.site.route("/words", lambda request: (time.sleep(2), request.reply("Sign In")))
    shop.login = form(button="<button id=b formaction=/wrong>Please wait</button>") + (
        """<script>addEventListener('input', async () => {
            b.innerText = await (await fetch('/words')).text(); b.removeAttribute('formaction') }, {once: true})
        </script>"""
    )
    flows.passes(shop.flow())


def test_one_of_two_submit_buttons_is_never_guessed(flows, shop):
    flows.baseline(shop.flow())
    shop.login = form(button="<button>Create account</button><button>Log In</button>")
    result = flows.run(shop.flow())
    assert result.reason == "step" and len(shop.attempts) == 1
    assert result.details["drift"]["severity"] == 96
    assert findings(result)[0] == ("outcome", result.message)


@pytest.mark.parametrize("kind", ["login", "lifecycle"])
def test_delete_in_the_place_of_save_is_suggested_and_never_clicked(flows, shop, kind):
    editor = form("<label>Title <input name=title></label>", "<button>Save</button>", "/act")
    shop.site.serve("/home", editor)
    shop.site.serve("/act", DASHBOARD)
    flow = shop.flow([*LOGIN_STEPS, {"fill": {"label": "Title", "value": "x"}}, click("Save")], kind=kind)
    flows.baseline(flow)
    shop.site.serve("/home", editor.replace("Save", "Delete"))
    result = flows.run(flow)
    assert result.reason == "step" and "the form's only submit button is in its place" in result.message
    assert "Delete" not in result.message
    assert [request.path for request in shop.site.seen].count("/act") == 1


def test_an_optional_step_is_never_healed(flows, shop):
    shop.next = shop.site.serve("/mfa", CODE_PAGE)
    shop.site.redirect("/code", "/home", 303)
    flow = shop.flow([*LOGIN_STEPS, {"optional": [{"fill": {"label": "Code", "value": "1"}}, click("Verify")]}])
    flows.baseline(flow)
    shop.site.serve("/mfa", CODE_PAGE.replace("Verify", "Reset"))
    result = flows.run(flow)
    assert result.message.startswith('step 4.2 (click button "Verify"): no such element')


def test_an_edited_flow_neither_heals_from_nor_is_compared_with_its_old_baseline(flows, shop):
    flows.baseline(shop.flow())
    edited = flows.passes(shop.flow([LOGIN_STEPS[1], LOGIN_STEPS[0], LOGIN_STEPS[2]]))
    assert edited.details["drift"] is None and "run `pitbird baseline`" in edited.message
    assert flows.run(shop.flow([*LOGIN_STEPS[:2], click("Register")])).reason == "step"


def test_a_new_page_that_the_flow_cannot_pass_is_named(flows, shop):
    flows.baseline(shop.flow())
    shop.next = shop.site.serve("/mfa", CODE_PAGE)
    result = flows.run(shop.flow())
    assert result.reason == "outcome"
    assert findings(result)[1:] == [("step_shape", "a page with one new required field appeared after step 3")]


def test_a_new_host_and_a_slow_server_are_drift(flows, shop, make_site):
    flows.baseline(shop.flow())
    other = make_site("127.0.0.2")
    shop.next = other.route("/", lambda r: (time.sleep(2.5), r.reply("", 302, {"Location": shop.site.url + "/home"})))
    result = flows.run(shop.flow())
    assert [kind for kind, _ in findings(result)] == ["redirect", "timing"]
    assert result.details["drift"]["severity"] == 84


def in_a_shadow_root(site, html):
    return (
        f"<x-a></x-a><script>document.querySelector('x-a').attachShadow({{mode: 'open'}}).innerHTML = `{html}`</script>"
    )


def in_a_frame(site, html):
    return f"<iframe src={site.serve('/frame', html)} width=600></iframe>"


@pytest.mark.parametrize("wrapped", [in_a_shadow_root, in_a_frame])
def test_a_form_in_a_frame_or_a_shadow_root_is_filled_and_fingerprinted(flows, shop, wrapped):
    shop.login = wrapped(shop.site, form())
    flows.baseline(shop.flow())
    shop.login = wrapped(shop.site, form(EMAIL_FIELD + PASSWORD_FIELD + "<input type=tel>"))
    result = flows.run(shop.flow())
    assert findings(result) == [("dom", "step 1: the page's structure changed (one more field)")]
    assert (result.details["drift"]["severity"], result.details["drift"]["level"]) == (60, "critical")


def test_the_same_baseline_serves_another_environment(flows, make_site):
    staging, production = (make_site(host).serve("/", DASHBOARD) for host in ("127.0.0.1", "127.0.0.2"))
    flows.baseline({"url": staging, "outcomes": [SEES_DASHBOARD]})
    result = flows.passes({"url": production, "outcomes": [SEES_DASHBOARD]})
    assert result.details["drift"] == {"severity": 0, "level": "healthy", "findings": []}
