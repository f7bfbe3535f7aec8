// Keeps a page current. An event only says that something changed: the page is read again and its live parts are
// replaced, so an event that comes twice, or not at all across a reconnect, does no harm.
//   id, data-live  marks a part, and lists how the types of its events start: "alert. monitor."
//   data-every     seconds, for a part that also changes without an event
//   id, data-later marks a link in a part. It stands for the element of that id on the page that it leads to, which is dear to make
import { call, ofProject, pause, project } from "./calls.js";
import { isLeaving } from "./forms.js";
import { showTimes } from "./times.js";

const BETWEEN_READS_MS = 700, RECONNECT_MS = 2000, SILENCE_MS = 40000, LATER_HOLDS_MS = 10000;
const parts = () => [...document.querySelectorAll("[data-live]")];
const showOffline = (isOffline) => (document.getElementById("offline").hidden = !isOffline);
const FOCUSABLE = "a, button, input, select, textarea, summary, [tabindex]";
const identity = (element) => [element.tagName, element.id, element.href, element.form?.dataset.api, element.name, element.matches("[type=checkbox], button") && element.value].join();

let isStale = false, isReading = false, connection;

// What the reader has ticked, typed, opened, scrolled or focused stays so.
function replace(part, fresh) {
  const counterparts = new Map([...fresh.querySelectorAll(FOCUSABLE)].reverse().map((one) => [identity(one), one]));
  const focused = part.contains(document.activeElement) && document.activeElement, { scrollLeft } = part;
  for (const old of part.querySelectorAll("input, textarea, select")) {
    const now = counterparts.get(identity(old));
    const isEdited = old.options ? !old.selectedOptions[0]?.defaultSelected : old.value !== old.defaultValue || old.checked !== old.defaultChecked;
    if (now && isEdited) now.replaceWith(old), counterparts.set(identity(old), old);
  }
  for (const details of part.querySelectorAll("details[id]")) fresh.querySelector(`#${CSS.escape(details.id)}`)?.toggleAttribute("open", details.open);
  part.replaceWith(fresh);
  fresh.scrollLeft = scrollLeft;
  if (focused) counterparts.get(identity(focused))?.focus({ preventScroll: true });
}

const shown = new Map(), later = new Map();
const parsed = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

// If its page cannot be read, the link stays.
async function fillIn(link) {
  const path = link.getAttribute("href");
  if (!(later.get(path)?.until > performance.now())) {
    const page = await parsed(await fetch(path, { headers: ofProject }));
    later.set(path, { found: page.getElementById(link.id), until: performance.now() + LATER_HOLDS_MS });
  }
  link.replaceWith(later.get(path).found?.cloneNode(true) ?? link);
}

async function read() {
  const address = location.href, response = await fetch(address, { headers: ofProject });
  if (response.redirected || response.status === 404) return isLeaving || location.reload();
  if (!response.ok) throw new Error(response.statusText);
  const page = await parsed(response);
  await Promise.all([...page.querySelectorAll("[data-later]")].map(fillIn));
  if (address !== location.href) return;
  for (const part of parts()) {
    const fresh = page.getElementById(part.id);
    if (!fresh || shown.get(part.id) === fresh.outerHTML) continue;
    // A click must not land on a button that has been replaced since it was pressed.
    if (part.querySelector(":active")) isStale = true;
    else shown.set(part.id, fresh.outerHTML), showTimes(fresh), replace(part, document.adoptNode(fresh));
  }
  document.title = page.title;
  dispatchEvent(new Event("refreshed"));
}

async function refresh() {
  isStale = true;
  if (isReading) return;
  for (isReading = true; isStale && !document.hidden; await pause(BETWEEN_READS_MS)) {
    isStale = false;
    await read().then(() => showOffline(false), () => (showOffline(true), (isStale = true), pause(RECONNECT_MS)));
  }
  isReading = false;
}

function hear(text) {
  const type = /^event: (.*)/m.exec(text)?.[1], id = /^id: (.*)/m.exec(text)?.[1];
  if (!type) return;
  const starts = parts().flatMap((part) => part.dataset.live.split(" ").filter(Boolean));
  if (type.startsWith("stream.") ? id !== document.body.dataset.lastEvent : starts.some((start) => type.startsWith(start))) refresh();
}

// EventSource would need each type's name, and gives up for good on a proxy's error page.
async function listen(attempt) {
  let silence;
  const response = await fetch("/api/events", { headers: ofProject, signal: attempt.signal });
  if (!response.ok) throw new Error(response.statusText);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    clearTimeout(silence);
    silence = setTimeout(() => attempt.abort(), SILENCE_MS);
    const events = (rest + chunk.value).split("\n\n");
    rest = events.pop();
    events.forEach(hear);
  }
}

// A browser has few connections to one server, so a tab that is out of sight holds none.
async function connect() {
  disconnect();
  if (document.hidden) return;
  const attempt = (connection = new AbortController());
  await listen(attempt).catch(() => {});
  if (connection !== attempt) return;
  refresh();
  await pause(RECONNECT_MS);
  if (connection === attempt) connect();
}

function disconnect() {
  connection?.abort();
  connection = null;
}

addEventListener("stale", refresh);
addEventListener("pagehide", disconnect);
addEventListener("pageshow", ({ persisted }) => persisted && (connect(), refresh()));
document.addEventListener("visibilitychange", () => (connect(), refresh()));
// A part's period may come and go with what it shows.
let ticks = 0;
setInterval(() => ++ticks % Math.min(...parts().map((part) => Number(part.dataset.every) || Infinity)) || refresh(), 1000);
// A link from an alert names its project, and the pages that follow should be of that project too.
if (new URLSearchParams(location.search).has("project")) call("PUT", "/api/session/project", { project });
if (document.querySelector("[data-later]")) refresh();
document.querySelector("#sections [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
connect();
