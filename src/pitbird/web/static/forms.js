// Sends a form to the API. On the form, or on the button that submits it:
//   data-api       "POST /api/monitors"; `{name}` in the path takes that field out of the body
//   data-confirm   a question to ask first
//   data-then      a path to go to afterwards, with `{id}` from the answer; without it the live parts are refreshed
//   data-done      what to say afterwards
//   data-revision  refuses to overwrite somebody else's change
// A field's dotted name is its place in the body. `data-as` is "number", "list", "json" or "moment".
// An empty field is left out, or sent as null with `data-clears`. Checkboxes with a value make a list.
// A checkbox with `data-clears` sends null if ticked. A field with `data-keeps` is left out while it is unchanged.
// Afterwards `[data-result=KEY]` in the form shows that key of the answer, and `[data-reveal]` is shown.
import { call, confirmed, toast } from "./calls.js";

export const READERS = {
  number: Number,
  list: (text) => text.split(/[,\n]/).map((item) => item.trim()).filter(Boolean),
  json: JSON.parse,
  moment: (text) => new Date(text).toISOString(),
};

function bodyOf(form, button) {
  if (form.querySelector("[type=file]:enabled")) return new FormData(form);
  const body = {};
  for (const field of form.elements) {
    if (!field.name || field.matches(":disabled, [type=radio]:not(:checked)") || (field.type === "submit" && field !== button)) continue;
    if ("keeps" in field.dataset && field.value === field.defaultValue) continue;
    const keys = field.name.split("."), last = keys.pop();
    const place = () => keys.reduce((map, key) => (map[key] ??= {}), body);
    if (field.type === "checkbox" && field.hasAttribute("value")) (place()[last] ??= []).push(...(field.checked ? [field.value] : []));
    else if (field.matches("[type=checkbox][data-clears]")) field.checked && (place()[last] ??= null);
    else if (field.type === "checkbox") place()[last] = field.checked;
    else if (field.value) place()[last] = (READERS[field.dataset.as] ?? String)(field.value);
    else if ("clears" in field.dataset) place()[last] = null;
  }
  return body;
}

const filled = (path, valueOf) => path.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(valueOf(name)));

function take(body, name) {
  const value = body instanceof FormData ? body.get(name) : body[name];
  body instanceof FormData ? body.delete(name) : delete body[name];
  return value;
}

function showRefusal(form, refusal) {
  isLeaving = false;
  const place = form.querySelector("[data-error]");
  if (!place || !form.isConnected) return toast(refusal.message, "bad");
  const lines = (refusal.problems ?? []).map(({ path, message }) => {
    const field = form.elements.namedItem([path].flat().join(".")), label = field?.labels?.[0];
    field?.setAttribute?.("aria-invalid", "true");
    label?.closest("details")?.setAttribute("open", "");
    return label && `${label.textContent.replace(" (optional)", "")}: ${message}`;
  });
  Object.assign(place, { textContent: lines.length && lines.every(Boolean) ? lines.join("\n") : refusal.message, hidden: false });
  form.querySelector("[aria-invalid]")?.focus();
  place.scrollIntoView({ block: "nearest" });
}

// From the call of a form that leads elsewhere: what it deletes or ends may be missed before its answer is here.
export let isLeaving = false;
addEventListener("pageshow", () => (isLeaving = false));

async function send(form, button) {
  const { api, confirm, then, done, revision } = { ...form.dataset, ...button?.dataset };
  if (confirm && !(await confirmed(confirm, button?.textContent ?? "Go on", button?.matches(".danger")))) return;
  const [method, template] = api.split(" "), body = bodyOf(form, button);
  const path = filled(template, (name) => take(body, name));
  const isEmpty = !(body instanceof FormData) && !form.querySelector("[name]");
  isLeaving ||= Boolean(then);
  const answer = await call(method, path, isEmpty ? undefined : body, revision && { "If-Match": `"${revision}"` });
  if (then) {
    if (done) sessionStorage.toast = done;
    return location.assign(filled(then, (name) => answer[name]));
  }
  if (method === "POST") form.reset();
  for (const place of form.querySelectorAll("[data-result]")) place.textContent = answer[place.dataset.result];
  for (const place of form.querySelectorAll("[data-reveal]")) place.hidden = false;
  if (done) toast(done);
  form.closest("dialog")?.close();
  form.dispatchEvent(new CustomEvent("sent", { bubbles: true, detail: answer }));
  dispatchEvent(new Event("stale"));
}

addEventListener("submit", async (event) => {
  const form = event.target;
  if (event.defaultPrevented || !form.dataset.api) return;
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  form.querySelector("[data-error]")?.setAttribute("hidden", "");
  for (const field of form.querySelectorAll("[aria-invalid]")) field.removeAttribute("aria-invalid");
  await send(form, event.submitter).catch((refusal) => showRefusal(form, refusal));
  form.ariaBusy = "false";
});

addEventListener("click", async ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  target.closest("[data-dismiss]")?.closest("dialog").close();
  const code = target.closest("[data-copy]")?.parentElement.querySelector("code");
  if (!code) return;
  getSelection().selectAllChildren(code);
  // Over plain HTTP there is no clipboard to write to, and the selection has to do.
  await navigator.clipboard?.writeText(code.textContent).then(() => toast("Copied."));
});

addEventListener("keydown", ({ key }) => {
  const menu = key === "Escape" && document.querySelector(".menu[open]");
  if (!menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

if (sessionStorage.toast) toast(sessionStorage.toast);
delete sessionStorage.toast;
