// The form and the YAML are two views of `definition`. YAML is read only if it was edited, and only by the server.
import { call, Refusal } from "../calls.js";
import { draw } from "./controls.js";
import { element } from "./elements.js";
import { clearProblems, showAt, showAtFields, withLines } from "./problems.js";
import { resultOf } from "./trial.js";
import { exactly, without } from "./values.js";

const byId = (id) => document.getElementById(id);
const form = byId("editor"), yaml = byId("yaml"), setup = JSON.parse(form.dataset.setup, exactly);
const all = `/api/${setup.section}`, own = setup.id ? `${all}/${encodeURIComponent(setup.id)}` : all;
const typeOf = () => setup.types.find(({ key }) => key in definition), isYaml = () => !byId("yaml-view").hidden;
const leftTypes = new Map();

let { definition } = setup, suggested, nameInput, trial, writtenYaml, hasChanges = false;

function changed() {
  hasChanges = true;
  byId("outdated").hidden = !trial && !byId("result").querySelector("dl");
}

const root = {
  get: () => definition,
  path: () => [],
  set(value) {
    const { key, start } = typeOf();
    definition = key in (value ?? {}) ? value : { [key]: Array.isArray(start) ? [] : {}, ...value };
    followTarget();
    changed();
  },
};

function targetOf(spec) {
  return typeof spec === "string" ? spec : Array.isArray(spec) ? targetOf(spec[0]?.http) : (spec?.url ?? spec?.host ?? spec?.name ?? "");
}

// Only the host is suggested as a name, since the rest of a URL may hold a credential.
function followTarget() {
  const target = targetOf(definition[typeOf().key]);
  const argument = /^[\w:/.-]*$/.test(target) ? target || "URL" : `'${target.replaceAll("'", "'\\''")}'`;
  byId("recorder").querySelector("code").textContent = `pitbird record ${argument}`;
  if (setup.id || definition.name !== suggested || document.activeElement === nameInput) return;
  suggested = /^(?:\w+:\/\/)?(?:[^/?#]*@)?(\[.*?\]|[^:/?#]+)/.exec(target)?.[1];
  definition = { ...(suggested && { name: suggested }), ...without(definition, ["name"]) };
  nameInput.value = suggested ?? "";
}

function drawForm() {
  const type = typeOf(), runs = type.key !== "heartbeat", name = draw(setup.name, root, setup);
  form.elements.type.value = type.key;
  nameInput = name.querySelector("input, textarea");
  byId("type-hint").textContent = type.hint;
  byId("recorder").hidden = type.key !== "flow" || (!!setup.id && "flow" in setup.definition);
  byId("first").replaceChildren(draw(type.first, root, setup), name);
  byId("later").replaceChildren(...[...type.later, ...setup.sections.filter((one) => runs || !one.runs)].map((part) => draw(part, root, setup)));
  byId("try").hidden = byId("trial").hidden = !runs;
  followTarget();
}

function chooseType(key) {
  const common = without(definition, [typeOf().key, "expect"]), { start } = setup.types.find((type) => type.key === key);
  leftTypes.set(typeOf().key, without(definition, Object.keys(common)));
  definition = { ...(leftTypes.get(key) ?? { [key]: start }), ...common };
  changed();
  drawForm();
}

function numberLines() {
  yaml.rows = Math.max(14, yaml.value.split("\n").length + 1);
  byId("line-numbers").textContent = yaml.value.split("\n").map((_, index) => index + 1).join("\n");
  byId("undo").hidden = yaml.value === writtenYaml;
}

// The definition that is in view, with its lines if those are.
async function current() {
  if (isYaml()) return yaml.value === writtenYaml ? { definition } : call("POST", `${all}/from-yaml`, { yaml: yaml.value }, {}, { reviver: exactly });
  const unreadable = [...form.querySelectorAll(".field > :invalid")];
  for (const input of unreadable) showAt(input.parentElement, input.validationMessage);
  if (unreadable.length) throw new Refusal({ message: "" });
  return { definition };
}

async function showView(view) {
  ({ definition } = await current());
  if (view === "yaml") {
    yaml.value = (await call("POST", `${all}/to-yaml`, { definition })).yaml;
    writtenYaml = yaml.value;
    numberLines();
  } else drawForm();
  byId("yaml-view").hidden = view !== "yaml";
  byId("form-view").hidden = view === "yaml";
}

function showRefusal({ message, code, problems = [], lines = [] }) {
  if (code === "stale") return void (byId("stale").hidden = false);
  const rest = !problems.length ? [message].filter(Boolean) : isYaml() ? withLines(problems, lines) : showAtFields(form, problems);
  const marked = form.querySelector(".problem"), line = isYaml() && /^Line (\d+)/.exec(rest[0])?.[1];
  Object.assign(byId("refusal"), { hidden: false, textContent: [...(marked ? ["Correct what is marked."] : []), ...rest].join("\n") });
  marked?.scrollIntoView({ block: "center" });
  form.querySelector("[aria-invalid]")?.focus();
  if (!line) return;
  const texts = yaml.value.split("\n"), start = texts.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  yaml.focus();
  yaml.setSelectionRange(start, start + (texts[line - 1] ?? "").length);
}

function clearRefusal() {
  clearProblems(form);
  byId("refusal").hidden = byId("stale").hidden = true;
}

async function send(method, path, headers, options) {
  clearRefusal();
  const { definition, lines } = await current();
  return call(method, path, definition, headers, options).catch((refusal) => Promise.reject(Object.assign(refusal, { lines })));
}

// Nothing can be edited meanwhile, since the edit would be lost.
async function alone(work) {
  if (form.ariaBusy === "true") return;
  const focused = document.activeElement, lock = (isBusy) => ((form.ariaBusy = String(isBusy)), (form.inert = isBusy));
  lock(true);
  await work().finally(() => (lock(false), document.activeElement === document.body && focused.focus())).catch(showRefusal);
}

async function save() {
  const saved = await send(setup.id ? "PUT" : "POST", own, setup.id ? { "If-Match": `"${setup.revision}"` } : {});
  hasChanges = false;
  sessionStorage.toast = "Saved.";
  location.assign(`/${setup.section}/${encodeURIComponent(saved.id)}`);
  await new Promise((resolve) => addEventListener("pagehide", resolve));
}

async function tryNow() {
  if (trial) return trial.abort();
  const { signal } = (trial = new AbortController()), say = (text) => [element("p", { className: "faint" }, text)];
  byId("try").textContent = "Stop trying";
  byId("outdated").hidden = true;
  byId("result").replaceChildren(...say("Trying…"));
  const shown = await send("POST", `${own}/try`, {}, { signal }).then(
    (result) => (byId("trial").scrollIntoView({ block: "nearest" }), resultOf(result)),
    (refusal) => (signal.aborted ? say("Stopped.") : (showRefusal(refusal), say("It was not run."))),
  );
  byId("result").replaceChildren(...shown);
  byId("try").textContent = "Try it now";
  trial = null;
}

const views = document.querySelectorAll("[name=view]");
for (const radio of views) {
  radio.onchange = async () => {
    clearRefusal();
    await alone(() => showView(radio.value));
    views[Number(isYaml())].checked = true;
  };
}
for (const radio of form.elements.type) radio.onchange = () => (clearRefusal(), chooseType(radio.value));
form.onsubmit = (event) => (event.preventDefault(), alone(save));
form.oninput = ({ target }) => clearProblems(target.closest(".field") ?? target);
yaml.oninput = () => (numberLines(), changed());
byId("undo").firstChild.onclick = () => ((yaml.value = writtenYaml), clearRefusal(), numberLines(), yaml.focus());
byId("try").onclick = tryNow;
byId("cancel").onclick = () => void (hasChanges = false);
addEventListener("beforeunload", (event) => hasChanges && event.preventDefault());
drawForm();
if (!setup.id) byId("first").querySelector("input")?.focus({ preventScroll: true });
