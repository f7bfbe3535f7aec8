"""A server-rendered payroll portal, in Bootstrap markup, whose password page is at a provider."""

import secrets
import time
from datetime import date, timedelta
from urllib.parse import parse_qs

FLOW = {
    "url": "/payslips",
    "kind": "login",
    "origins": ["other_origin"],
    "steps": [
        {"fill": {"label": "Work email", "value": "staff@payroll.example"}},
        {"click": {"role": "button", "name": "Continue"}},
        {"fill": {"label": "Password", "value": "net-of-tax"}},
        {"click": {"css": "#provider-submit"}},
    ],
    "outcomes": [{"role": "heading", "name": "Your payslips"}],
}

CHANGES = {
    "stylesheet_rebuilt": "harmless",
    "stylesheet_on_cdn": "harmless",
    "help_reworded": "harmless",
    "next_pay_run": "harmless",
    "old_payslips_archived": "harmless",
    "cards_around_content": "harmless",
    "provider_ids_regenerated": "harmless",
    "year_end_notice": "harmless",
    "longer_tokens": "harmless",
    "spring_release": "harmless",
    "password_page_in_house": "real",
    "second_trip_to_provider": "real",
    "terms_to_accept": "real",
    "provider_button_renamed": "real",
    "company_code_field": "real",
    "trust_device_checkbox": "real",
    "navigation_lost": "real",
    "callback_crashes": "real",
    "slow_provider": "real",
    "passkey_button": "real",
}

# What else ships with a change.
RELEASES = {
    "spring_release": {"stylesheet_rebuilt", "help_reworded", "next_pay_run", "cards_around_content"},
    "passkey_button": {"provider_ids_regenerated", "help_reworded"},
}

STYLE = """body{font-family:sans-serif;margin:0}.container{max-width:48rem;margin:auto}
.mb-3{margin-bottom:1rem}.form-control{display:block}.card{border:1px solid #ccc;padding:1rem}
.navbar-nav{display:flex;gap:1rem;list-style:none}.alert{background:#ffd;padding:.5rem}"""

NAVIGATION = """<nav class="navbar" aria-label="Account"><ul class="navbar-nav">
<li class="nav-item"><a class="nav-link active" href="/payslips">Payslips</a></li>
<li class="nav-item"><a class="nav-link" href="/tax">Tax forms</a></li>
<li class="nav-item"><a class="nav-link" href="/bank">Bank details</a></li></ul></nav>"""


def token(shipped):
    return secrets.token_urlsafe(96) if "longer_tokens" in shipped else secrets.token_hex(16)


def form(shipped, action, fields):
    return f"""<form action="{action}" method="post" accept-charset="UTF-8">
    <input type="hidden" name="authenticity_token" value="{token(shipped)}">{fields}</form>"""


def layout(request, shipped, content, navigation=""):
    host = request.other_origin if "stylesheet_on_cdn" in shipped else ""
    digest = "e07b91c4" if "stylesheet_rebuilt" in shipped else "5d41a2f8"
    if "cards_around_content" in shipped:
        content = f'<div class="row"><div class="col-lg-8"><div class="card">{content}</div></div></div>'
    if "year_end_notice" in shipped:
        content = f'<p class="alert">Year-end statements arrive by <b>31 January</b>.</p>{content}'
    return f"""<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>Payroll</title>
    <meta name="csrf-token" content="{token(shipped)}">
    <link rel="stylesheet" href="{host}/assets/application-{digest}.css"></head><body>
    <header class="container"><span class="navbar-brand">Payroll</span>{navigation}</header>
    <main class="container">{content}</main>
    <footer class="container"><small>Build {digest}</small> <a href="/privacy">Privacy</a></footer>
    </body></html>"""


def email_page(request, shipped):
    title, hint, link = "Sign in", "Use the address your employer has on file.", "Need help?"
    if "help_reworded" in shipped:
        title, hint, link = "Welcome back", "We will pass you to <em>your</em> company.", "Get support"
    fields = f"""<div class="mb-3"><label class="form-label" for="user_email">Work email</label>
    <input class="form-control" type="email" id="user_email" name="user[email]" required>
    <div class="form-text">{hint}</div></div>"""
    if "company_code_field" in shipped:
        fields += """<div class="mb-3"><label class="form-label" for="user_company">Company code</label>
        <input class="form-control" type="text" id="user_company" name="user[company]"></div>"""
    fields += '<input type="submit" name="commit" value="Continue" class="btn btn-primary">'
    content = f'<h1>{title}</h1>{form(shipped, "/signin", fields)}<p><a href="/help">{link}</a></p>'
    return layout(request, shipped, content)


def password_page(shipped):
    field = "input73" if "provider_ids_regenerated" in shipped else "input28"
    skin = "c9f04be1a" if "provider_ids_regenerated" in shipped else "c2a7710de"
    forgot = "Reset your password" if "help_reworded" in shipped else "Forgot password?"
    submit = "Verify" if "provider_button_renamed" in shipped else "Log in"
    fields = f"""<p class="{skin}"><label for="{field}">Password</label><br>
    <input id="{field}" type="password" name="password" autocomplete="current-password"></p>"""
    if "trust_device_checkbox" in shipped:
        fields += '<p><label><input type="checkbox" name="trust"> Trust this device</label></p>'
    fields += f'<button id="provider-submit" class="{skin}">{submit}</button>'
    if "passkey_button" in shipped:
        fields += f'<button type="button" class="{skin}">Use a passkey</button>'
    return f"""<!DOCTYPE html><html lang="en"><title>Company login</title><main class="{skin}">
    <h1>Company login</h1>{form(shipped, "/authorize", fields)}<a href="/reset">{forgot}</a></main>"""


def payslips_page(request, shipped):
    is_next = "next_pay_run" in shipped
    count = 2 if "old_payslips_archived" in shipped else 6 + is_next
    days = [date(2025, 6, 27) + timedelta(weeks=4 * (is_next - n)) for n in range(count)]
    rows = "".join(
        f"""<tr id="payslip_{day:%Y%m%d}"><td><time datetime="{day}">{day:%d %B %Y}</time></td>
        <td>{2400 + day.day}.00</td><td><a href="/payslips/{day}.pdf">Download {day:%B}</a></td></tr>"""
        for day in days
    )
    content = f"""<h1>Your payslips</h1><p>Last paid on {days[0]:%d %B}.</p>
    <table class="table"><thead><tr><th>Date</th><th>Net pay</th><th>File</th></tr></thead>
    <tbody>{rows}</tbody></table>{form(shipped, "/signout", "<button>Sign out</button>")}"""
    return layout(request, shipped, content, "" if "navigation_lost" in shipped else NAVIGATION)


def terms_page(request, shipped):
    accept = form(shipped, "/terms", '<button class="btn btn-primary">I accept</button>')
    return layout(request, shipped, f"<h1>Our terms have changed</h1>{accept}")


def authorize(request, shipped):
    if request.method == "GET":
        return password_page(shipped)
    if parse_qs(request.body).get("password") != ["net-of-tax"]:
        return 401, {"Content-Type": "text/html"}, "<p>Wrong password</p>"
    if "slow_provider" in shipped:
        time.sleep(6)
    return 303, {"Location": f"{request.origin}/callback?code={token(shipped)}"}, ""


def callback(request, shipped):
    if "callback_crashes" in shipped:
        return 500, {"Content-Type": "text/html"}, "<h1>Something went wrong</h1>"
    location = "/terms" if "terms_to_accept" in shipped else "/payslips"
    if "second_trip_to_provider" in shipped:
        location = f"{request.other_origin}/link-session"
    return 302, {"Location": location, "Set-Cookie": f"_payroll={token(shipped)}; Path=/"}, ""


def respond(request):
    shipped = {request.change, *RELEASES.get(request.change, ())}
    cookies = {name.lower(): value for name, value in request.headers.items()}.get("cookie", "")
    match request.method, request.path:
        case "GET", "/payslips" if "_payroll=" in cookies:
            return payslips_page(request, shipped)
        case "GET", "/payslips":
            return 302, {"Location": "/signin"}, ""
        case "GET", "/signin":
            return email_page(request, shipped)
        case "POST", "/signin":
            host = request.origin if "password_page_in_house" in shipped else request.other_origin
            return 303, {"Location": f"{host}/authorize?state={token(shipped)}"}, ""
        case _, "/authorize":
            return authorize(request, shipped)
        case "GET", "/callback":
            return callback(request, shipped)
        case "GET", "/terms":
            return terms_page(request, shipped)
        case _, "/terms" | "/link-session":
            return 303, {"Location": f"{request.origin}/payslips"}, ""
        case "GET", path if path.startswith("/assets/"):
            return 200, {"Content-Type": "text/css"}, STYLE
    return 404, {}, ""
