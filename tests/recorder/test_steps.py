from contextlib import suppress
from urllib.parse import parse_qs

import pytest
from playwright.async_api import Error

from tests.recorder.person import LOGIN_FORM, LOGIN_STEPS

pytestmark = pytest.mark.asyncio(loop_scope="module")


def button(name, **more):
    return {"click": {"role": "button", "name": name, **more}}


async def test_a_whole_form_is_replayed_with_the_same_values(person, site):
    site.serve("/done", "<h1>Thank you</h1>")
    form = """<h1>Order</h1><form method=post action=/done>
        <label for=a>Name *</label><input id=a name=name> <input name=city placeholder=City>
        <label>Note <textarea name=note></textarea></label>
        <label>Size <select name=size><option value=s>Small<option value=m>Medium<option value=l>Large</select></label>
        <label><input type=checkbox name=gift style="opacity: 0"> Gift</label>
        <label><input type=checkbox name=news checked> News</label>
        <label><input type=radio name=by value=air> Air</label> <label><input type=radio name=by value=sea> Sea</label>
        <button>Order</button></form>"""
    page = await person.open(site.serve("/", form))
    await person.type(page.get_by_label("Name"), "0123x")
    await page.keyboard.press("Tab")
    await page.keyboard.insert_text("${HOME}, $${x} and ${a b}")
    await person.type(page.get_by_label("Note"), 'one: "1"\ntwo # 🐦')
    await page.get_by_label("Name").click()
    await page.keyboard.press("End")
    await page.keyboard.press("Backspace")
    await page.get_by_label("Size").focus()
    await page.keyboard.press("ArrowDown")
    await page.keyboard.press("ArrowDown")
    await page.get_by_text("Gift").click()
    await page.get_by_label("News").press("Space")
    await page.get_by_label("Sea").click()
    await page.get_by_placeholder("City").press("Enter")
    await person.sees("Thank you")
    flow = await person.finish()
    assert flow == {
        "url": site.url + "/",
        "steps": [
            {"fill": {"label": "Name", "value": "0123"}},
            {"fill": {"label": "City", "value": "$${HOME}, $$${x} and $${a b}"}},
            {"fill": {"label": "Note", "value": 'one: "1"\ntwo # 🐦'}},
            {"select": {"label": "Size", "value": "Large"}},
            {"check": {"label": "Gift"}},
            {"check": {"label": "News", "checked": False}},
            {"check": {"label": "Sea"}},
            {"press": {"label": "City", "key": "Enter"}},
        ],
        "outcomes": [{"role": "heading", "name": "Thank you"}],
    }
    await person.replay()
    by_hand, replayed = (parse_qs(seen.body.decode()) for seen in site.seen if seen.method == "POST")
    assert replayed == by_hand


async def test_each_element_gets_the_most_readable_target_that_is_unique(person, site):
    page = await person.open(
        site.serve(
            "/",
            """<style>button, input { min-width: 20px; min-height: 20px }</style>
            <button data-n=1 data-testid=save><b>Save</b> now</button>
            <button>Edit</button> <button data-n=2 data-testid=edit-address>Edit</button>
            <span data-n=3 style="cursor: pointer">More</span>
            <button data-n=4 id=open-menu class=css-1x2y3z></button>
            <button>Delete</button> <button data-n=5 id=":r1f:" class="sc-bdVaJa" data-testid=row-48211>Delete</button>
            <button data-n=6>Inbox (3)</button> <button hidden>Inbox</button>
            <input data-n=7 type=checkbox id=mui-17 name=terms>
            <div data-n=8 role=switch aria-checked=false onclick="this.ariaChecked = true">Dark</div>
            <script>onclick = (event) => fetch("/clicked?" + event.target.closest("[data-n]").dataset.n);
            document.querySelector("[role=switch]").addEventListener("click", () =>
              setTimeout(() => document.body.insertAdjacentHTML("beforeend", "<h2>Dark it is</h2>"), 200))</script>""",
        )
    )
    for number in range(1, 9):
        await page.locator(f"[data-n='{number}']").click()
    await person.sees("Dark it is")
    assert await person.steps() == [
        button("Save now"),
        {"click": {"test_id": "edit-address"}},
        {"click": {"text": "More"}},
        {"click": {"css": "#open-menu"}},
        button("Delete", nth=2),
        button("Inbox", exact=False),
        {"check": {"css": "input[name=terms]"}},
        {"check": {"role": "switch", "name": "Dark"}},
    ]
    await person.replay()
    assert sorted(seen.path[-1] for seen in site.seen if "clicked" in seen.path) == sorted("12345678" * 2)


async def test_clicks_that_do_nothing_or_were_called_off_are_not_steps(person, site):
    page = await person.open(
        site.serve(
            "/",
            """<p>Just words</p> <input aria-label=Idle> <button disabled>Off</button> <button>Nearly</button>
            <button onclick="confirm('Really?')">Delete all</button> <button id=own>Scripted</button>
            <div id=risky>Wipe</div> <div id=quiet>Plain but wired</div>
            <script>quiet.addEventListener("click", () => { own.click(); quiet.append("!") });
            risky.addEventListener("click", () => confirm("Really?") || risky.append("?"))</script>""",
        )
    )
    page.on("dialog", lambda dialog: dialog.dismiss())
    await page.get_by_text("Just words").click()
    await page.get_by_label("Idle").click()
    await page.get_by_text("Off").click(force=True)
    await page.get_by_text("Nearly").click(button="right")
    await page.mouse.down()
    await page.mouse.move(600, 500)
    await page.mouse.up()
    await page.get_by_text("Delete all").click()
    await page.get_by_text("Plain but wired").click()
    await page.get_by_text("Wipe").click()
    assert await person.steps() == [{"click": {"text": "Plain but wired"}}]


async def test_a_double_click_on_a_submit_button_is_one_step(person, site):
    page = await person.open(site.serve("/", "<form onsubmit='return false'><button>Pay</button></form>"))
    await page.get_by_text("Pay").dblclick()
    assert await person.steps() == [button("Pay")]


async def test_widgets_that_are_worked_with_keys_are_recorded_as_keys(person, site):
    page = await person.open(site.serve("/", "<input role=combobox aria-label=Country> <button>Go</button>"))
    await person.type(page.get_by_label("Country"), "Nor")
    for key in ("ArrowDown", "Enter", "Tab", "Enter"):
        await page.keyboard.press(key)
    assert await person.steps() == [
        {"fill": {"label": "Country", "value": "Nor"}},
        {"press": "ArrowDown"},
        {"press": {"label": "Country", "key": "Enter"}},
        button("Go"),
    ]


async def test_no_step_is_lost_when_each_click_leaves_for_another_site_at_once(person, make_site):
    sites = [make_site(), make_site("127.0.0.2")]
    for number in range(12):
        to = f"{sites[(number + 1) % 2].url}/{number + 1}"
        event = ("onpointerdown", "onclick")[number % 2]
        page = f"<meta name=referrer content=no-referrer><button {event}=\"location = '{to}'\">Next {number}</button>"
        sites[number % 2].serve(f"/{number}", page)
    sites[0].serve("/12", "<h1>End</h1>")
    page = await person.open(sites[0].url + "/0")
    for number in range(12):
        await page.get_by_text(f"Next {number}", exact=True).click()
    await person.sees("End")
    assert await person.steps() == [button(f"Next {number}") for number in range(12)]


async def test_an_address_typed_by_hand_is_a_goto_and_what_a_page_causes_is_not(person, site, make_site):
    other = make_site("127.0.0.2")
    site.redirect("/moved", "/refresh")
    site.serve("/refresh", "<meta name=referrer content=no-referrer><meta http-equiv=refresh content='0; /script'>")
    site.serve("/script", "<meta name=referrer content=no-referrer><script>location.replace('/app')</script>")
    site.serve("/app", "<button onclick=\"history.pushState(0, '', '/app/inner')\">Inner</button>")
    site.redirect("/reports", "/reports/once?state=f00")
    site.serve("/reports/once", "<h1>Reports</h1>")
    page = await person.open(site.serve("/", "<a href=/moved rel=noreferrer>Start</a>"))
    await page.get_by_text("Start").click()
    await page.get_by_text("Inner").click()
    await page.goto(site.url + "/reports")
    await page.goto(other.serve("/help", "<h1>Help</h1>") + "?topic=a#top")
    assert await person.steps() == [
        {"click": {"role": "link", "name": "Start"}},
        button("Inner"),
        {"goto": "/reports"},
        {"goto": other.url + "/help?topic=a#top"},
    ]
    await person.replay()


async def test_going_back_is_a_goto(person, site):
    site.serve("/second", "<a href=/third>Third</a>")
    site.serve("/third", "<h1>Last</h1>")
    page = await person.open(site.serve("/", "<a href=/second>Second</a>"))
    await page.get_by_text("Second").click()
    await page.get_by_text("Third").click()
    await person.sees("Last")
    await page.go_back()
    assert (await person.steps())[2:] == [{"goto": "/second"}]


async def test_a_form_in_another_origins_frame_is_recorded_with_that_origin(person, site, make_site):
    provider = make_site("127.0.0.2")
    form = provider.serve("/", LOGIN_FORM.replace("action=/home", f"target=_top action={site.url}/home"))
    site.serve("/home", "<h1>Dashboard</h1>")
    page = await person.open(site.serve("/", f"<iframe width=800 height=400 src={form}></iframe>"))
    await person.sign_in(page.frame_locator("iframe"))
    await person.sees("Dashboard")
    flow = await person.finish()
    assert (flow["origins"], flow["steps"]) == ([provider.url], LOGIN_STEPS)
    await person.replay()


async def test_a_target_is_unique_across_frames(person, site):
    site.serve("/saved", "<h2>Saved</h2>")
    inner = site.serve("/inner", "<form action=/saved><input aria-label=Email name=work><button>Save</button></form>")
    page = await person.open(site.serve("/", f"<input aria-label=Email><button>Save</button><iframe src={inner}>"))
    frame = page.frame_locator("iframe")
    await person.type(frame.get_by_label("Email"), "a")
    await frame.get_by_text("Save").click()
    await person.sees("Saved", frame)
    assert await person.steps() == [{"fill": {"css": "input[name=work]", "value": "a"}}, button("Save", nth=2)]
    await person.replay()


async def test_a_form_in_nested_shadow_roots_is_recorded_like_any_other(person, site):
    site.serve("/home", "<h1>Dashboard</h1>")
    root = "<div><template shadowrootmode=open>{}</template></div>".format
    await person.open(site.serve("/", root(root(LOGIN_FORM))))
    await person.sign_in()
    await person.sees("Dashboard")
    assert await person.steps() == LOGIN_STEPS
    await person.replay()


async def test_a_pop_up_that_closes_itself_on_the_click_loses_no_step(person, site, make_site):
    provider = make_site("127.0.0.2")
    closing = LOGIN_FORM.replace("<button>", "<button onclick=\"opener.postMessage(1, '*'); window.close()\">")
    opener = f"""<button onclick="window.open('{provider.serve("/", closing)}', 'sso', 'popup')">Use SSO</button>
        <script>onmessage = () => (document.body.innerHTML = "<h1>Dashboard</h1>")</script>"""
    page = await person.open(site.serve("/", opener))
    async with page.expect_popup() as opening:
        await page.get_by_text("Use SSO").click()
    with suppress(Error):  # The window may close before Playwright has seen its own click end.
        await person.sign_in(await opening.value)
    await person.sees("Dashboard")
    flow = await person.finish()
    assert flow["steps"] == [button("Use SSO"), *LOGIN_STEPS]
    assert (flow["origins"], flow["outcomes"]) == ([provider.url], [{"role": "heading", "name": "Dashboard"}])
    await person.replay()


async def test_a_link_into_a_new_tab_is_only_a_click(person, site):
    site.serve("/manual", "<h1>Manual</h1>")
    page = await person.open(site.serve("/", "<a href=/manual target=_blank rel=noreferrer>Read</a>"))
    async with person.context.expect_page() as opening:
        await page.get_by_text("Read").click()
    await person.sees("Manual", await opening.value)
    flow = await person.finish()
    assert flow["steps"] == [{"click": {"role": "link", "name": "Read"}}]
    assert flow["outcomes"] == [{"role": "heading", "name": "Manual"}]


async def test_an_upload_is_left_out_with_a_warning(person, site):
    page = await person.open(site.serve("/", "<input type=file aria-label=Photo><button>Send</button>"))
    await page.get_by_label("Photo").set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"a"})
    await page.get_by_text("Send").click()
    assert await person.steps() == [button("Send")]
    assert "cannot upload" in person.draft.warnings[0]
