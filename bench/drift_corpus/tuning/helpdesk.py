"""Server-rendered: a login laid out with a table, and a list of tickets inside a form."""

import time

FLOW = {
    "url": "/login",
    "kind": "login",
    "steps": [
        {"fill": {"label": "Username", "value": "ada"}},
        {"fill": {"label": "Password", "value": "open-sesame"}},
        {"click": {"role": "button", "name": "Sign in"}},
        {"optional": [{"click": {"role": "button", "name": "I agree"}}]},
    ],
    "outcomes": [{"role": "heading", "name": "Tickets"}],
}

CHANGES = {
    "new_token_and_date": "harmless",
    "reworded_with_a_link": "harmless",
    "more_tickets_and_a_pager": "harmless",
    "no_tickets": "harmless",
    "styles_from_a_cdn": "harmless",
    "maintenance_notice": "harmless",
    "input_becomes_button": "harmless",
    "renamed_button": "real",
    "new_field": "real",
    "terms_page": "real",
    "through_another_host": "real",
    "slow_sign_in": "real",
    "search_is_gone": "real",
    "password_in_plain_sight": "real",
}


def respond(request):
    change = request.change
    if request.path == "/style.css":
        return 200, {"Content-Type": "text/css"}, "body { font-family: sans-serif }"
    if request.path == "/session":
        time.sleep(2.5 if change == "slow_sign_in" else 0)
        detours = {"terms_page": "/terms", "through_another_host": f"{request.other_origin}/hop"}
        return 303, {"Location": detours.get(change, "/tickets")}, ""
    if request.path == "/hop":
        return 302, {"Location": f"{request.origin}/tickets"}, ""
    terms = "<form action=/tickets><p>New terms.</p><button>I agree</button></form>"
    content = {"/login": login(change), "/terms": terms}.get(request.path) or tickets(change)
    notice = "<div role=alert>Down on Sunday. <button>Dismiss</button></div>" if change == "maintenance_notice" else ""
    return f"""<link rel=stylesheet href="{request.other_origin if change == "styles_from_a_cdn" else ""}/style.css">
        <header><nav><a href=/>Helpdesk</a></nav></header>{notice}<main>{content}</main>
        <footer>Built {"2031-07-09" if change == "new_token_and_date" else "2030-01-01"}</footer>"""


def login(change):
    rows = [("Username", "text"), ("Password", "text" if change == "password_in_plain_sight" else "password")]
    rows += [("Domain", "text")] * (change == "new_field")
    cells = "".join(
        f"<tr><td><label for={name}>{name}</label><td><input id={name} name={name} type={kind}>" for name, kind in rows
    )
    submit = {
        "renamed_button": "<input type=submit value=Continue>",
        "input_becomes_button": "<button><span>Sign in</span></button>",
    }.get(change, "<input type=submit value='Sign in'>")
    copy = "Our <a href=/policy>policy</a> applies." if change == "reworded_with_a_link" else "Staff only."
    return f"""<form method=post action=/session><p>{copy}</p>
        <input type=hidden name=csrf value={"9f2c" if change == "new_token_and_date" else "11ab"}>
        <table>{cells}<tr><td>{submit}</table></form>"""


def tickets(change):
    count = {"more_tickets_and_a_pager": 25, "no_tickets": 0}.get(change, 3)
    rows = "".join(
        f"<tr><td><input type=checkbox name=t{n}><td>Ticket {n}<td><button>Close</button>" for n in range(count)
    )
    pager = "<nav aria-label=Pagination><button>Next</button></nav>" if count > 20 else ""
    search = "" if change == "search_is_gone" else "<form role=search><input type=search aria-label=Search></form>"
    return f"<h1>Tickets</h1>{search}<form><table>{rows}</table><button>Archive</button></form>{pager}"
