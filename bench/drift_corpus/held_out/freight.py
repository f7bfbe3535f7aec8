"""A single-page freight tracker: a script builds every view, with hashed classes and ARIA roles."""

import json
import time

FLOW = {
    "url": "/login",
    "kind": "login",
    "steps": [
        {"fill": {"label": "Username", "value": "dispatch"}},
        {"fill": {"label": "Password", "value": "forty-foot-box"}},
        {"click": {"test_id": "login-submit"}},
        {"optional": [{"click": {"role": "button", "name": "Open depot"}}]},
    ],
    "outcomes": [{"role": "heading", "name": "Shipments"}, {"url": "/depots/*"}],
}

CHANGES = {
    "class_hashes_rebuilt": "harmless",
    "generated_ids_shifted": "harmless",
    "bundle_on_cdn": "harmless",
    "analytics_added": "harmless",
    "marketing_copy": "harmless",
    "busy_week": "harmless",
    "quiet_week": "harmless",
    "depot_opened": "harmless",
    "stack_wrappers": "harmless",
    "framework_upgrade": "harmless",
    "session_sync_host": "real",
    "depot_picker_dropped": "real",
    "submit_becomes_link": "real",
    "username_renamed": "real",
    "show_password_button": "real",
    "shipment_search_form": "real",
    "bundle_missing": "real",
    "shipments_api_down": "real",
    "slow_token_endpoint": "real",
    "remember_me_dropped": "real",
}

# What else ships with a change.
RELEASES = {
    "framework_upgrade": {
        "class_hashes_rebuilt",
        "generated_ids_shifted",
        "stack_wrappers",
        "bundle_on_cdn",
        "busy_week",
    },
    "remember_me_dropped": {"class_hashes_rebuilt", "marketing_copy"},
}

BUNDLE = """
const has = name => BUILD.shipped.includes(name);
const css = name => `${name}_root__${BUILD.hash}`;
let ids = has('generated_ids_shifted') ? 26 : 0;
const useId = () => `:r${(ids++).toString(32)}:`;
function h(tag, props, ...children) {
  const node = document.createElement(tag);
  for (const [key, value] of Object.entries(props))
    key.startsWith('on') ? node[key] = value : node.setAttribute(key, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}
const box = (name, ...children) => h('div', {class: css(name)}, ...children);
const stack = node => has('stack_wrappers') ? box('Stack', box('StackItem', node)) : node;
function field(label, props) {
  const id = useId();
  return stack(box('Field', h('span', {id}, label), h('input', {'aria-labelledby': id, ...props})));
}
const show = (...children) => document.getElementById('root').replaceChildren(stack(box('Shell',
  h('div', {role: 'banner', class: css('TopBar')}, 'Freight'),
  h('div', {role: 'main', class: css('Page')}, children.filter(Boolean).map(stack)))));
const title = text => h('div', {role: 'heading', 'aria-level': 1, class: css('Title')}, text);
const go = path => { history.pushState(null, '', path); route(); };
async function api(path, options) {
  const response = await fetch('/api' + path, options);
  if (!response.ok) throw new Error(response.status === 401 ? 'Wrong password' : 'Please try later');
  return response.json();
}
const fail = error => show(h('div', {role: 'alert'}, error.message));

async function signIn(event) {
  event.preventDefault();
  const body = JSON.stringify(Object.fromEntries(new FormData(document.forms[0])));
  sessionStorage.token = (await api('/token', {method: 'POST', body})).token;
  if (has('session_sync_host')) location.assign(BUILD.other + '/sync');
  else go(has('depot_picker_dropped') ? '/depots/1' : '/depots');
}
function login() {
  const send = event => signIn(event).catch(fail);
  const submit = {'data-testid': 'login-submit', class: css('Button')};
  const reveal = () => { document.forms[0].password.type = 'text'; };
  show(title(has('marketing_copy') ? 'Good to see you again' : 'Log in to Freight'),
    box('Lead', has('marketing_copy') ? 'Now tracking rail as well as road.' : 'Every load, live.'),
    h('form', {onsubmit: send, novalidate: ''},
      field(has('username_renamed') ? 'Email or username' : 'Username', {name: 'username'}),
      field('Password', {name: 'password', type: 'password'}),
      has('show_password_button') && h('button', {type: 'button', onclick: reveal}, 'Show'),
      !has('remember_me_dropped') && field('Remember me', {name: 'remember', type: 'checkbox'}),
      stack(has('submit_becomes_link')
        ? h('a', {...submit, href: '#', onclick: send}, 'Log in') : h('button', submit, 'Log in'))),
    h('a', {href: '/signup'}, has('marketing_copy') ? 'Start a free trial' : 'Create an account'));
}
async function depots() {
  const id = useId(), names = await api('/depots');
  show(title('Choose a depot'), h('label', {for: id}, 'Depot'),
    h('select', {id}, names.map(name => h('option', {}, name))),
    h('button', {class: css('Button'), onclick: () => go('/depots/1')}, 'Open depot'));
}
async function shipments() {
  const row = load => h('div', {role: 'listitem', id: useId(), class: css('Row')},
    h('a', {href: '/shipments/' + load.code}, load.code), box('Eta', 'Due ' + load.due),
    h('button', {class: css('IconButton'), 'aria-label': 'Track ' + load.code}, '>'));
  const loads = await api('/shipments');
  show(h('div', {role: 'navigation'}, h('a', {href: '/depots'}, 'Depots'),
      h('a', {href: '/invoices'}, 'Invoices')),
    title('Shipments'), box('Lead', `${loads.length} on the road`),
    has('shipment_search_form') && h('form', {role: 'search'},
      field('Find a shipment', {type: 'search', name: 'q'}), h('button', {}, 'Search')),
    h('div', {role: 'list'}, loads.map(row)));
}
function route() {
  if (!sessionStorage.token) return login();
  (location.pathname === '/depots' ? depots() : shipments()).catch(fail);
}
route();
"""

TRACKER = """const pixel = new Image(1, 1);
pixel.alt = '';
pixel.src = new URL('/collect?at=' + Date.now(), document.currentScript.src);
document.body.append(pixel);"""


def as_json(value, status=200):
    return status, {"Content-Type": "application/json"}, json.dumps(value)


def as_script(source):
    return 200, {"Content-Type": "text/javascript; charset=utf-8"}, source


def shell(request, shipped):
    digest = "Zk81q" if "class_hashes_rebuilt" in shipped else "a3F_x"
    build = {"shipped": sorted(shipped), "hash": digest, "other": request.other_origin}
    if request.path.startswith("/static/"):
        return as_script(f"const BUILD = {json.dumps(build)};{BUNDLE}")
    host = request.other_origin if "bundle_on_cdn" in shipped else ""
    tracker = f'<script async src="{request.other_origin}/tag.js"></script>'
    return f"""<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Freight</title>
    <style>[class^=Row_],[role=navigation]{{display:flex;gap:12px}}[class^=Field_]{{margin:8px}}</style>
    <script defer src="{host}/static/main.{digest}.js"></script></head>
    <body><div id="root"></div>{tracker if "analytics_added" in shipped else ""}</body></html>"""


def issue_token(request, shipped):
    if json.loads(request.body).get("password") != "forty-foot-box":
        return as_json({}, 401)
    if "slow_token_endpoint" in shipped:
        time.sleep(6)
    return as_json({"token": f"t{time.time_ns():x}"})


def shipments(shipped):
    if "shipments_api_down" in shipped:
        return as_json({}, 503)
    first, count = 4100, 5
    if "busy_week" in shipped:
        first, count = 4177, 23
    if "quiet_week" in shipped:
        first, count = 4231, 1
    numbers = range(first, first + count)
    return as_json([{"code": f"FR-{n}", "due": f"{n % 28 + 1} May"} for n in numbers])


def respond(request):
    shipped = {request.change, *RELEASES.get(request.change, ())} - {None}
    match request.path:
        case "/api/token":
            return issue_token(request, shipped)
        case "/api/depots":
            opened = ["Gdansk"] if "depot_opened" in shipped else []
            return as_json(["Antwerp", *opened, "Hamburg", "Lyon"])
        case "/api/shipments":
            return shipments(shipped)
        case "/sync":
            return 302, {"Location": f"{request.origin}/depots"}, ""
        case "/tag.js":
            return as_script(TRACKER)
        case "/collect" | "/favicon.ico":
            return 204, {}, ""
        case path if path.startswith("/static/") and "bundle_missing" in shipped:
            return 404, {}, ""
    return shell(request, shipped)
