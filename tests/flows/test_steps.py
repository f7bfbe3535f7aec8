import time

from tests.flows.rig import (
    CODE_PAGE,
    DASHBOARD,
    EMAIL_FIELD,
    FILL_EMAIL,
    FILL_PASSWORD,
    LOGIN_STEPS,
    PASSWORD,
    PASSWORD_FIELD,
    SEES_DASHBOARD,
    USER,
    click,
    form,
    posted,
)

CONSENT = {"optional": [click("Accept")]}
BANNER = """document.body.insertAdjacentHTML('beforeend', `<div style="position:fixed;inset:0;background:#fff">
    <button onclick="this.parentNode.remove()">Accept</button></div>`)"""


def test_a_login_passes_and_has_no_drift_without_a_baseline(flows, shop):
    result = flows.passes(shop.flow())
    assert result.to_json("it")["drift"] is None
    assert shop.attempts == [{"email": USER, "password": PASSWORD}]


def test_every_kind_of_step_does_its_work(flows, site):
    saved = []
    site.serve("/", "<h1>Start</h1>")
    site.serve(
        "/new",
        """<form method=post action=/save>
        <textarea name=note data-testid=note>old</textarea> <input id=day name=day type=date>
        <label>Country <select name=country><option value=fr>France<option value=de>Germany</select></label>
        <label><input type=checkbox name=gift style="opacity:0;position:absolute"> Gift</label>
        <label><input type=checkbox name=news checked> News</label> <label><input type=radio name=a checked> Air</label>
        <input name=title placeholder=Title><button hidden></button></form>""",
    )
    site.route("/save", lambda request: (saved.append(posted(request)), request.reply("<p>Order 7 saved, Ada.</p>")))
    steps = [
        {"goto": "/new"},
        {"wait_for": {"text": "Country"}},
        {"fill": {"test_id": "note", "value": "Größe 日本"}},
        {"fill": {"css": "#day", "value": "2030-01-31"}},
        {"select": {"label": "Country", "value": "germany"}},
        {"check": {"label": "Gift"}},
        {"check": {"role": "checkbox", "name": "News", "checked": False}},
        {"check": {"label": "Air"}},
        {"fill": {"label": "Title", "value": "007"}},
        {"press": "Enter"},
    ]
    outcomes = [{"text": "saved"}, {"url": "/sa*"}, {"label": "Title", "absent": True}]
    flows.passes({"url": site.url, "steps": steps, "outcomes": outcomes})
    assert saved == [
        {"note": "Größe 日本", "day": "2030-01-31", "country": "de", "gift": "on", "a": "on", "title": "007"}
    ]


def test_lookalikes_and_hidden_duplicates_are_passed_over(flows, shop):
    wrong = form(action="/wrong")
    shop.login = f"""<header><button>Sign In</button></header><h1>Sign In</h1>
        <div hidden>{wrong}</div><div style="position:absolute;left:-9999px">{wrong}</div>
        <div style="opacity:0">{wrong}</div><iframe style="visibility:hidden" srcdoc='{wrong}'></iframe>
        {form(button='<button formaction="/wrong">Sign in with Google</button><button> SIGN&nbsp;IN → </button>')}"""
    flows.passes(shop.flow())
    flows.passes(shop.flow([FILL_EMAIL, FILL_PASSWORD, {"click": {"text": "Sign In"}}]))


def test_text_is_seen_in_wrappers_that_have_no_box_of_their_own(flows, site):
    url = site.serve("/", "<style>div { display: contents }</style><button>Go</button><div><div>Ready</div></div>")
    flows.passes({"url": url, "steps": [click("Go")], "outcomes": [{"text": "Ready"}]})


def test_several_matches_fail_until_nth_chooses(flows, site):
    url = site.serve("/", "".join(f"<p><button onclick='this.outerText=`Gone {n}`'>Delete</button>" for n in (1, 2)))
    result = flows.run({"url": url, "steps": [click("Delete")], "outcomes": [{"text": "Gone"}]})
    assert result.reason == "step"
    assert result.message.startswith('step 1 (click button "Delete"): 2 elements match')
    flows.passes({"url": url, "steps": [{"click": {"text": "Delete", "nth": 2}}], "outcomes": [{"text": "Gone 2"}]})


def test_an_absent_optional_group_costs_no_timeout(flows, shop):
    flows.passes(shop.flow([CONSENT, *LOGIN_STEPS, CONSENT]))  # On an idle page, a wait would run out at once.


def test_a_banner_that_comes_after_the_form_is_still_accepted(flows, shop):
    shop.login += f"<script>setTimeout(() => {BANNER}, 900)</script>"
    assert flows.passes(shop.flow([CONSENT, *LOGIN_STEPS])).trace.visits[0].number == (1, 1)


def test_a_banner_that_comes_only_while_typing_is_accepted_once_it_is_in_the_way(flows, shop):
    shop.login += f"<script>addEventListener('input', () => {BANNER}, {{once: true}})</script>"
    flows.passes(shop.flow([CONSENT, *LOGIN_STEPS]))
    assert len(shop.attempts) == 1


def test_an_optional_page_that_is_slow_to_come_is_waited_for(flows, shop):
    shop.next = shop.site.serve("/wait", "<p>One moment</p><script>setTimeout(() => location = '/mfa', 1500)</script>")
    shop.site.serve("/mfa", CODE_PAGE)
    shop.site.redirect("/code", "/home", 303)
    group = {"optional": [{"fill": {"label": "Code", "value": "1"}}, click("Verify")]}
    flows.passes(shop.flow([*LOGIN_STEPS, CONSENT, group]))


def test_a_skipped_group_does_not_answer_a_later_dialog(flows, site):
    url = site.serve(
        "/",
        """<button onclick="d.hidden = false">Remove</button>
        <p id=d hidden><button onclick="fetch('/removed')">OK</button></p>""",
    )
    flow = {"url": url, "steps": [{"optional": [click("OK")]}, click("Remove")], "outcomes": [{"text": "Done"}]}
    assert flows.run(flow).reason == "outcome"
    assert "/removed" not in [request.path for request in site.seen]


def test_nothing_is_typed_before_a_slow_script_has_made_the_form_work(flows, site):
    script = """let typed; email.oninput = () => typed = email.value;
        go.onclick = () => document.body.innerHTML = typed ? '<h1>Dashboard</h1>' : 'Nothing was typed'"""
    site.route("/app.js", lambda request: (time.sleep(1), request.reply(script)))
    url = site.serve(
        "/", "<input id=email aria-label=Email><button id=go>Go</button><script async src=/app.js></script>"
    )
    flows.passes({"url": url, "steps": [FILL_EMAIL, click("Go")], "outcomes": [SEES_DASHBOARD]})


def test_a_field_that_a_script_has_emptied_is_filled_again(flows, shop):
    shop.login += "<script>document.forms[0].password.oninput = () => document.forms[0].email.value = ''</script>"
    flows.passes(shop.flow())
    assert shop.attempts == [{"email": USER, "password": PASSWORD}]


def test_a_sign_in_through_a_pop_up_that_closes(flows, shop):
    url = shop.site.serve("/", "<button onclick=\"open('/login', 'sso', 'popup')\">Use SSO</button>")
    shop.next = shop.site.serve("/done", f"<script>opener.document.body.innerHTML = '{DASHBOARD}'; close()</script>")
    flows.passes(shop.flow([click("Use SSO"), *LOGIN_STEPS], url=url))


def test_a_confirmation_is_accepted_and_a_message_that_fades_is_seen(flows, site):
    url = site.serve(
        "/",
        """<p role=status id=s></p><button onclick="if (confirm('Sure?'))
        { s.innerText = 'Saved'; setTimeout(() => s.innerText = '', 2500) }">Save</button>""",
    )
    flows.passes({"url": url, "steps": [click("Save")], "outcomes": [{"text": "Saved"}]})


def test_a_page_that_never_stops_polling_and_a_tracker_that_hangs_do_not_fail_a_flow(flows, site, make_site):
    tracker = make_site("127.0.0.2").route("/t.js", lambda request: request.hang())
    site.route("/poll", lambda request: request.hang())
    url = site.serve("/", f"{DASHBOARD}<script async src={tracker}></script><script>fetch('/poll')</script>")
    flows.passes({"url": url, "outcomes": [SEES_DASHBOARD]}, timeout="4s")


def test_a_shared_worker_is_not_waited_for(flows, site):
    site.serve("/worker.js", headers={"Content-Type": "text/javascript"})
    url = site.serve("/", f"{DASHBOARD}<script>new SharedWorker('/worker.js')</script>")
    flows.passes({"url": url, "outcomes": [SEES_DASHBOARD]}, timeout="10s")


def test_a_strict_content_security_policy_and_odd_field_names_are_no_obstacle(flows, shop):
    odd = "".join(f"<input type=hidden name={name}>" for name in ("matches", "name", "childNodes", "type"))
    policy = {"Content-Security-Policy": "default-src 'none'; require-trusted-types-for 'script'"}
    shop.site.serve("/login", form(odd + EMAIL_FIELD + PASSWORD_FIELD), headers=policy)
    flows.passes(shop.flow())


def test_a_failure_names_the_step_and_the_cause(flows, site):
    causes = {
        "it is disabled": ("<button disabled>Go</button>", click("Go")),
        "something covers it": ("<button>Go</button><div style='position:fixed;inset:0'></div>", click("Go")),
        "the page's only button has another name": ("<button>Stop</button>", click("Go")),
        "it has no such option": ("<select aria-label=A></select>", {"select": {"label": "A", "value": "x"}}),
        "does not take the value": ("<input aria-label=A readonly>", {"fill": {"label": "A", "value": "x"}}),
    }
    failing = {
        f"f{number}": {"url": site.serve(f"/{number}", page), "steps": [step], "outcomes": [SEES_DASHBOARD]}
        for number, (page, step) in enumerate(causes.values())
    }
    for cause, result in zip(causes, flows.run_together(failing, timeout="5s"), strict=True):
        assert result.reason == "step"
        assert result.message.startswith("step 1 (") and cause in result.message


def test_a_bad_selector_is_not_the_apps_fault(flows, shop):
    result = flows.run(shop.flow([{"click": {"css": "button:has-text(Go)"}}]))
    assert (result.status, result.reason) == ("unknown", "invalid")
