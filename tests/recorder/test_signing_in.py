from pathlib import Path
from urllib.parse import quote_plus

import pyotp
import pytest

from pitbird.cli.main import run
from pitbird.demo import app as demo
from pitbird.demo.switches import Switches
from pitbird.recorder.session import Session
from tests.recorder.person import LOGIN_FORM, LOGIN_STEPS, PASSWORD

pytestmark = pytest.mark.asyncio(loop_scope="module")

FLIP = "const field = this.form.password; field.type = field.type == 'text' ? 'password' : 'text'"
SWAP = "const old = this.form.password; old.outerHTML = `<input name=password value='${old.value}'>`"


@pytest.fixture
def messages(monkeypatch):
    """All that the page's scripts send."""
    sent, receive = [], Session._receive
    monkeypatch.setattr(
        Session, "_receive", lambda self, source, text: (sent.append(text), receive(self, source, text))
    )
    return sent


async def test_the_demo_login_with_mfa_is_written_as_a_person_would_and_runs(person, tmp_path, messages):
    switches = Switches(tmp_path)
    switches.turn("drift", True)
    with demo.running_app(switches) as app:
        page = await person.open(f"{app.url}/login")
        await person.type(page.get_by_label("Email"), demo.EMAIL)
        await person.type(page.get_by_label("Password"), demo.PASSWORD)
        await page.get_by_text("Log In").click()
        await person.type(page.get_by_label("Code"), (code := pyotp.TOTP(demo.TOTP_SECRET).now()) + "\n")
        await person.sees("Dashboard")
        await person.finish()
        assert Path("pitbird.yaml").read_text().splitlines() == [
            "version: 1",
            "",
            "monitors:",
            "  login:",
            "    every: 10m",
            "    flow:",
            f"      url: {app.url}/login",
            "      kind: login",
            "      steps:",
            "        - fill: {label: Email, value: canary@ledgerleaf.example}",
            '        - fill: {label: Password, value: "${LOGIN_PASSWORD}"}',
            "        - click: {role: button, name: Log In}",
            '        - totp: {label: Code, secret: "${LOGIN_TOTP}"}',
            "        - press: Enter",
            "      outcomes:",
            "        - {role: heading, name: Dashboard}",
        ]
        assert [text for text in messages if demo.PASSWORD[:6] in text or f'"{code}"' in text] == []
        await person.replay(LOGIN_PASSWORD=demo.PASSWORD, LOGIN_TOTP=demo.TOTP_SECRET)


@pytest.mark.parametrize("toggle", [FLIP, SWAP], ids=["changing its type", "replacing the field"])
@pytest.mark.parametrize("typed_first", [0, 4])
async def test_a_password_that_is_shown_stays_in_the_page(person, site, messages, toggle, typed_first):
    site.serve("/home", "<h1>Dashboard</h1>")
    form = LOGIN_FORM.replace("<button>", f'<button type=button onclick="{toggle}">Show</button><button>')
    # Nothing but its type says that this is a password.
    page = await person.open(
        site.serve(
            "/",
            form.replace("Password", "Word")
            .replace("=password ", "=w ")
            .replace(".password", ".w")
            .replace("name=password", "name=w"),
        )
    )
    await person.type(page.get_by_label("Word"), PASSWORD[:typed_first])
    await page.get_by_text("Show").click()
    await page.get_by_label("Word").press("End")
    await page.keyboard.type(PASSWORD[typed_first:] + "\n")
    await person.sees("Dashboard")
    assert await person.steps() == [{"fill": {"label": "Word", "value": "${LOGIN_PASSWORD}"}}, {"press": "Enter"}]
    assert [text for text in messages if "c0r" in text or "battery" in text] == []


async def test_a_submit_button_that_covers_the_password_again_is_still_a_step(person, site):
    toggle = f'<button type=button onclick="{FLIP}">Eye</button>'
    cover = "<button onclick=\"this.form.password.type = 'password'; return false\">"
    page = await person.open(site.serve("/", LOGIN_FORM.replace("<button>", toggle + cover)))
    for _ in range(3):
        await page.get_by_text("Eye").click()
    await person.sign_in()
    assert await person.steps() == LOGIN_STEPS


@pytest.mark.parametrize("events", ["", "field.dispatchEvent(new Event('input', {bubbles: true}))"])
async def test_fields_that_a_password_manager_filled_are_steps(person, site, events):
    site.serve("/home", "<h1>Dashboard</h1>")
    page = await person.open(site.serve("/", LOGIN_FORM))
    for label, value in (("Email", "canary@shop.example"), ("Password", PASSWORD)):
        await page.get_by_label(label).evaluate(f"(field, value) => {{ field.value = value; {events} }}", value)
    await page.get_by_text("Sign In").click()
    assert await person.steps() == LOGIN_STEPS


async def test_a_password_is_in_no_address_value_or_outcome_that_repeats_it(person, site):
    site.serve("/home", "<input aria-label=Search><a href=/next>On</a>")
    site.serve("/next", "<p>Elsewhere</p>")
    site.serve(f"/share/{(encoded := quote_plus(PASSWORD))}", f"<h1>Shared {PASSWORD}</h1><h2>Link made</h2>")
    page = await person.open(site.serve("/", LOGIN_FORM.replace("method=post", "")))
    await person.sign_in()
    await person.type(page.get_by_label("Search"), f"oops{PASSWORD}")
    await page.get_by_text("On").click()
    await person.sees("Elsewhere")
    await page.go_back()
    await page.goto(f"{site.url}/share/{encoded}?access_token=abc123&page=2")
    flow = await person.finish()
    assert flow["steps"][3:] == [
        {"fill": {"label": "Search", "value": "oops${LOGIN_PASSWORD}"}},
        {"click": {"role": "link", "name": "On"}},
        {"goto": "/home?email=canary%40shop.example&password=${LOGIN_PASSWORD}"},
        {"goto": "/share/${LOGIN_PASSWORD}?access_token=${LOGIN_URL_SECRET}&page=2"},
    ]
    assert flow["outcomes"] == [{"role": "heading", "name": "Link made"}]
    assert "a reference there too" in person.draft.warnings[0]


async def test_an_echoed_password_is_never_the_outcome(person, site):
    site.serve("/home", "<h1>Hello opensesame</h1><button>Sign out</button>")
    await person.open(site.serve("/", LOGIN_FORM))
    await person.sign_in(password="opensesame")
    await person.sees("Sign out")
    assert (await person.finish())["outcomes"] == [{"role": "button", "name": "Sign out"}]


async def test_different_passwords_get_different_names_and_a_repeated_one_the_same(person, site):
    fields = {"Old": "first-one", "New": "second-one", "Again": "second-one", "API key": "sk-live"}
    inputs = "".join(
        f"<input aria-label='{label}' type={'text' if 'key' in label else 'password'}>" for label in fields
    )
    page = await person.open(site.serve("/", inputs))
    for label, value in fields.items():
        await person.type(page.get_by_label(label), value + "\t")
    values = [step["fill"]["value"] for step in await person.steps()]
    assert values == ["${LOGIN_PASSWORD}", "${LOGIN_PASSWORD_2}", "${LOGIN_PASSWORD_2}", "${LOGIN_SECRET}"]


async def test_a_mistyped_password_is_not_replayed(person, site):
    def check(request):
        is_right = quote_plus(PASSWORD).encode() in request.body
        request.reply("<h1>Dashboard</h1>" if is_right else f"<p>Wrong password</p>{LOGIN_FORM}")

    site.route("/home", check)
    await person.open(site.serve("/", LOGIN_FORM))
    await person.sign_in(password="a slip")
    await person.sees("Wrong password")
    await person.sign_in()
    await person.sees("Dashboard")
    assert await person.steps() == LOGIN_STEPS
    assert list(person.draft.variables) == ["LOGIN_PASSWORD"]
    assert "left out" in person.draft.warnings[0]


async def test_a_row_of_boxes_for_a_code_is_one_totp_step_and_a_postal_code_is_not(person, site):
    box = "<input maxlength=1 aria-label='Digit {}' oninput='this.nextSibling?.focus()'>".format
    boxes = "".join(map(box, range(1, 7)))
    page = await person.open(site.serve("/", f"<form><input aria-label='Postal code'></form><form>{boxes}</form>"))
    await person.type(page.get_by_label("Postal code"), "123456")
    await person.type(page.get_by_label("Digit 1"), "654321")
    assert await person.steps() == [
        {"fill": {"label": "Postal code", "value": "123456"}},
        {"totp": {"label": "Digit 1", "secret": "${FLOW_TOTP}"}},
    ]


@pytest.mark.parametrize(
    ("last_page", "outcome"),
    [
        ("<h1>Welcome</h1><h2>Your orders</h2>", {"role": "heading", "name": "Your orders"}),
        ("<h1>Good morning</h1><h2>3 orders</h2><a href=/out>Log out</a>", {"role": "link", "name": "Log out"}),
        ("<h1>Welcome</h1><h2 hidden>Hidden</h2><nav data-testid=account>1</nav>", {"test_id": "account"}),
        ("<h1>No messages</h1><h2>Inbox</h2>", {"role": "heading", "name": "Inbox"}),
        ("<h1>Welcome</h1>", {"url": "/home"}),
    ],
)
async def test_the_outcome_is_new_and_likely_to_stay(person, site, last_page, outcome):
    site.serve("/home", last_page)
    page = await person.open(site.serve("/", LOGIN_FORM))
    await person.sign_in()
    await page.wait_for_url("**/home")
    assert (await person.finish())["outcomes"] == [outcome]


@pytest.mark.parametrize(
    ("last_page", "status", "reason"),
    [
        (f"<h2>Sorry</h2><p>Invalid password</p>{LOGIN_FORM}", 200, "password was wrong"),
        (f"<h2>Once more</h2>{LOGIN_FORM}", 200, "still asks to sign in"),
        ("<h1>One more step</h1><input autocomplete=one-time-code>", 200, "still asks to sign in"),
        ("<h1>Server error</h1>", 500, "an error page"),
    ],
)
async def test_a_sign_in_that_did_not_work_gives_a_flow_that_cannot_pass(
    person, site, capsys, last_page, status, reason
):
    site.serve("/home", last_page, status)
    page = await person.open(site.serve("/", LOGIN_FORM))
    await person.sign_in()
    await page.wait_for_url("**/home")
    await person.finish()
    assert reason in person.draft.warnings[0]
    assert person.draft.monitor["paused"]
    Path(".env").write_text("LOGIN_PASSWORD=anything")
    assert (run(["check", "login"]), "LOGIN_SUCCESS_TEXT" in capsys.readouterr().err) == (2, True)


async def test_a_page_that_never_changed_proves_nothing(person, site):
    page = await person.open(site.serve("/", "<h1>Shop</h1><button>Buy</button>"))
    await page.get_by_text("Buy").click()
    await person.finish()
    assert (person.draft.has_outcome, "nothing new" in person.draft.warnings[0]) == (False, True)
