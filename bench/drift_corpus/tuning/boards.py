"""A single-page app with no <form>: the email comes first, then the password, then cards made of <div>."""

import json
import time

FLOW = {
    "url": "/",
    "kind": "login",
    "steps": [
        {"fill": {"label": "Email", "value": "ada@boards.example"}},
        {"click": {"role": "button", "name": "Next"}},
        {"fill": {"test_id": "password", "value": "open-sesame"}},
        {"click": {"role": "button", "name": "Log in"}},
    ],
    "outcomes": [{"text": "Your boards"}],
}

CHANGES = {
    "new_class_names": "harmless",
    "layout_wrappers": "harmless",
    "one_card": "harmless",
    "many_unlike_cards": "harmless",
    "no_cards": "harmless",
    "analytics_and_a_chat_frame": "harmless",
    "cards_load_a_little_later": "harmless",
    "renamed_next": "real",
    "sso_button": "real",
    "remember_me": "real",
    "renamed_password": "real",
    "bundle_is_missing": "real",
    "asks_for_a_phone_number": "real",
    "navigation_is_gone": "real",
}

BUNDLE = """
const is = (name) => change === name;
const css = (name) => `${is("new_class_names") ? "css-9z1" : "css-4k7"}${name}`;
const wrap = (html) => (is("layout_wrappers") ? `<div class=grid><section><div>${html}</div></section></div>` : html);
const show = (html, next) => {
  root.innerHTML = wrap(html);
  root.querySelector("[data-next]")?.addEventListener("click", next);
};
const field = (label, more) => wrap(`<div class=${css("f")}><label>${label} <input ${more}></label></div>`);
const button = (name) => wrap(`<button data-next class=${css("b")}>${name}</button>`);
const email = () => show(`<main>${field("Email", "type=email")}${button(is("renamed_next") ? "Continue" : "Next")}
  ${is("sso_button") ? "<button>Use SSO</button>" : ""}</main>`, password);
const password = () => show(`<main>
  ${field(is("renamed_password") ? "Passphrase" : "Password", "type=password data-testid=password")}
  ${is("remember_me") ? field("Remember me", "type=checkbox") : ""}${button("Log in")}</main>`, boards);
async function boards() {
  if (is("asks_for_a_phone_number")) return show(field("Phone", "type=tel required") + button("Send"));
  const nav = is("navigation_is_gone") ? "" : "<nav><a href=#>Boards</a><button>Account</button></nav>";
  show(`${nav}<main><h1>Your boards</h1><button>New board</button><div id=cards>Loading</div></main>`);
  const names = await (await fetch("/api/boards")).json();
  cards.innerHTML = names.map((name, n) => `<div class=${css("c")}><h2>${name}</h2><button>Star</button>
    ${n % 4 === 3 ? "<button>Leave</button>" : ""}</div>`).join("");
}
setTimeout(email, 50);
"""


def respond(request):
    change = request.change
    if request.is_other:
        return "<textarea></textarea><button>Chat</button>" if request.path == "/chat" else (200, {}, "")
    if request.path == "/app.js":
        script = f"const change = {json.dumps(change)};{BUNDLE}"
        return (404, {}, "") if change == "bundle_is_missing" else (200, {"Content-Type": "text/javascript"}, script)
    if request.path == "/api/boards":
        time.sleep(0.6 if change == "cards_load_a_little_later" else 0)
        count = {"one_card": 1, "many_unlike_cards": 9, "no_cards": 0}.get(change, 3)
        return json.dumps([f"Board {number}" for number in range(count)])
    extras = f"<script async src={request.other_origin}/a.js></script><iframe src={request.other_origin}/chat></iframe>"
    return f"<div id=root></div><script src=/app.js></script>{extras if change == 'analytics_and_a_chat_frame' else ''}"
