"""A meeting-room booker made of web components, with nested shadow roots and slots."""

import json
import time

FLOW = {
    "url": "/rooms",
    "kind": "lifecycle",
    "steps": [
        {"click": {"role": "link", "name": "New booking"}},
        {"fill": {"label": "Subject", "value": "Weekly planning"}},
        {"select": {"label": "Length", "value": "1 hour"}},
        {"check": {"label": "Add a video call"}},
        {"click": {"role": "button", "name": "Book room"}},
    ],
    "outcomes": [{"role": "heading", "name": "Room booked"}],
}

CHANGES = {
    "scope_ids_rebuilt": "harmless",
    "elements_on_cdn": "harmless",
    "page_view_beacon": "harmless",
    "friendlier_copy": "harmless",
    "floor_opened": "harmless",
    "rooms_closed": "harmless",
    "next_day": "harmless",
    "surface_wrappers": "harmless",
    "button_inner_wrappers": "harmless",
    "design_system_release": "harmless",
    "through_calendar_host": "real",
    "review_page": "real",
    "checkbox_becomes_switch": "real",
    "link_renamed": "real",
    "attendees_field": "real",
    "notes_dropped": "real",
    "help_sidebar": "real",
    "booking_refused": "real",
    "slow_room_list": "real",
    "feedback_form": "real",
}

# What else ships with a change.
RELEASES = {
    "design_system_release": {
        "scope_ids_rebuilt",
        "surface_wrappers",
        "button_inner_wrappers",
        "friendlier_copy",
        "page_view_beacon",
        "next_day",
    },
    "feedback_form": {"scope_ids_rebuilt", "floor_opened"},
}

ELEMENTS = """
const has = name => BUILD.shipped.includes(name);
const scope = has('scope_ids_rebuilt') ? 'sc-90e2d7' : 'sc-41bc0a';
const day = has('next_day') ? 'Wednesday 1 October' : 'Tuesday 30 September';
const copy = (plain, friendly) => has('friendlier_copy') ? friendly : plain;
const surface = html => has('surface_wrappers') ? `<ui-surface>${html}</ui-surface>` : html;
let count = 0;
function define(tag, template, ready) {
  customElements.define(tag, class extends HTMLElement {
    connectedCallback() {
      const html = template(name => this.getAttribute(name), `${scope}-${count++}`);
      this.attachShadow({mode: 'open'}).innerHTML =
        `<style>:host{display:block;margin:6px 0}</style><!--${scope}-->${html}`;
      this.classList.add(scope);
      ready?.(this.shadowRoot);
    }
  });
}
define('ui-surface', () => '<div part="base" style="padding:8px"><slot></slot></div>');
define('ui-button', () => has('button_inner_wrappers')
  ? '<div part="ring"><button part="base"><span part="label"><slot></slot></span></button></div>'
  : '<button part="base"><slot></slot></button>');
define('ui-input', (get, id) => `<label for=${id}>${get('label')}</label>
  <input id=${id} part="input" type="${get('type') ?? 'text'}">`);
define('ui-textarea', (get, id) => `<label for=${id}>${get('label')}</label>
  <textarea id=${id}></textarea>`);
define('ui-select', (get, id) => `<label for=${id}>${get('label')}</label><select id=${id}>
  ${get('options').split(',').map(option => `<option>${option}</option>`).join('')}</select>`);
define('ui-toggle', (get, id) => `<label><input id=${id} type="checkbox"
  ${has('checkbox_becomes_switch') ? 'role="switch"' : ''}><slot></slot></label>`);
define('room-card', get => `<strong>${get('name')}</strong> <span>Free on ${day}</span>
  <a href="/rooms/${get('name')}">Floor plan</a><ui-button>Favourite</ui-button>`);
define('app-frame', () => `<header><nav><a href="/rooms">Rooms</a>
  <a href="/bookings">${copy('Bookings', 'My bookings')}</a></nav></header>
  <main>${surface('<slot></slot>')}</main>
  ${has('help_sidebar') ? '<aside><h2>Help</h2><p>Facilities are on extension 200.</p></aside>' : ''}
  <footer>${copy('Facilities', 'Looked after by Facilities')}</footer>`);

define('rooms-page', () => `<h1>${copy('Rooms', 'Find your space')}</h1>
  <a href="/bookings/new">${has('link_renamed') ? 'Reserve a room' : 'New booking'}</a>
  ${surface(`<div>${BUILD.rooms.map(name => `<room-card name="${name}"></room-card>`).join('')}</div>`)}`);
define('booking-page', () => `<h1>${copy('Booking', 'What are you planning?')}</h1><p>${day}</p>
  <form>${surface(`<ui-input label="Subject"></ui-input>
    <ui-select label="Length" options="30 minutes,1 hour,2 hours"></ui-select>
    ${has('attendees_field') ? '<ui-input label="Attendees" type="number"></ui-input>' : ''}`)}
    ${has('notes_dropped') ? '' : '<ui-textarea label="Notes"></ui-textarea>'}
    <ui-toggle>Add a video call</ui-toggle>${surface('<ui-button>Book room</ui-button>')}
  </form><p role="status"></p>`,
  root => root.querySelector('ui-button').addEventListener('click', async () => {
    const body = root.querySelector('ui-input').shadowRoot.querySelector('input').value;
    const answer = await (await fetch('/api/bookings', {method: 'POST', body})).json();
    if (answer.next) location.assign(answer.next);
    else root.querySelector('[role=status]').textContent = answer.error;
  }));
define('review-page', () => `<h1>Check your booking</h1><p>${day}</p>
  <a href="/bookings/${BUILD.reference}">Confirm</a>`);
define('booked-page', () => `<h1>Room booked</h1>${surface(`<dl><dt>Reference</dt>
  <dd>${BUILD.reference}</dd><dt>${copy('Date', 'See you on')}</dt><dd>${day}</dd></dl>`)}
  <ui-button>${copy('Cancel booking', 'Give the room back')}</ui-button>
  ${has('feedback_form') ? `<form><ui-textarea label="How did that go?"></ui-textarea>
    <ui-button>Send</ui-button></form>` : ''}`);
if (has('page_view_beacon')) navigator.sendBeacon(BUILD.other + '/beacon', location.pathname);
"""

PAGES = {"/rooms": "rooms-page", "/bookings/new": "booking-page", "/bookings/review": "review-page"}


def reference(shipped):
    return "48377" if "next_day" in shipped else "48213"


def elements(request, shipped):
    rooms = ["Alder", "Birch", "Cedar", "Elm"]
    if "floor_opened" in shipped:
        rooms += ["Hazel", "Larch", "Maple", "Rowan", "Willow"]
    if "rooms_closed" in shipped:
        rooms = rooms[2:]
    build = {
        "shipped": sorted(shipped),
        "rooms": rooms,
        "reference": reference(shipped),
        "other": request.other_origin,
    }
    headers = {"Content-Type": "text/javascript", "Access-Control-Allow-Origin": request.origin}
    return 200, headers, f"const BUILD = {json.dumps(build)};{ELEMENTS}"


def book(request, shipped):
    headers = {"Content-Type": "application/json"}
    if "booking_refused" in shipped or not request.body:
        return 422, headers, json.dumps({"error": "The booking could not be saved."})
    target = f"/bookings/{reference(shipped)}"
    if "review_page" in shipped:
        target = "/bookings/review"
    if "through_calendar_host" in shipped:
        target = f"{request.other_origin}/calendar/connect"
    return 201, headers, json.dumps({"next": target})


def page(request, shipped):
    if request.path == "/rooms" and "slow_room_list" in shipped:
        time.sleep(6)
    tag = PAGES.get(request.path, "booked-page")
    host = request.other_origin if "elements_on_cdn" in shipped else ""
    return f"""<!doctype html><html lang=en><meta charset=utf-8><title>Rooms</title>
    <script type=module src="{host}/elements.js"></script><app-frame><{tag}></{tag}></app-frame>"""


def respond(request):
    shipped = {request.change, *RELEASES.get(request.change, ())} - {None}
    match request.path:
        case "/elements.js":
            return elements(request, shipped)
        case "/api/bookings":
            return book(request, shipped)
        case "/calendar/connect":
            return 302, {"Location": f"{request.origin}/bookings/{reference(shipped)}"}, ""
        case "/beacon":
            return 204, {}, ""
        case path if path in PAGES or path == f"/bookings/{reference(shipped)}":
            return page(request, shipped)
    return 404, {}, ""
