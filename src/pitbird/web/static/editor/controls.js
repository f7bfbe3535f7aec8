// Draws the tables in editor_*.py. Each control is `(part, slot, setup) => node`.
import { call } from "../calls.js";
import { box, button, element, group, labelled, located, rowList, select, suggestions, textBox } from "./elements.js";
import { expectations } from "./expectations.js";
import { asText, at, exactly, joinPort, kept, spelledOut, splitPort, unlessEmpty, without } from "./values.js";

export const draw = (part, slot, setup) => CONTROLS[part.control](part, at(slot, part.key), setup);
const drawAll = (parts, slot, setup) => parts.map((part) => draw(part, slot, setup));

// The keys that these parts take in the map that they are drawn on.
const keysOf = (parts) => parts.flatMap((part) => part.key || keysOf(part.parts ?? part.options ?? []));

const search = (source) => (typed) =>
  call("GET", `/api/${source}?${new URLSearchParams({ q: typed.slice(0, 200), limit: 20 })}`).then(({ items }) => items.map(({ id, name }) => [id, name]), () => []);

// `read` throws what is wrong with a text, which then keeps the form from being sent.
function typed(part, slot, { show = asText, read = String, isLong } = {}) {
  function write(text, input) {
    try {
      slot.set(text || part.keep ? read(text) : undefined);
      input.setCustomValidity("");
    } catch ({ message }) {
      input.setCustomValidity(message);
    }
  }
  const placeholder = part.default ?? (part.example ? `e.g. ${part.example}` : "");
  const input = textBox(slot.get() === undefined ? "" : show(slot.get()), write, { isLong, placeholder });
  const field = labelled(part, input, slot.path);
  const find = part.source ? search(part.source) : part.suggestions && (() => part.suggestions.map((one) => [one]));
  if (find) field.append(suggestions(input, find));
  return field;
}

function secret(part, slot) {
  const field = typed(part, slot), input = field.querySelector("input") ?? element("input");
  const cover = () => (input.type = /^\$\{\w*\}?$/.test(input.value) ? "text" : "password");
  Object.assign(input, { autocomplete: "new-password", oninput: cover });
  cover();
  return field;
}

// Failures name a line, so the lines are numbered.
function code(part, slot) {
  const numbers = element("pre", { ariaHidden: "true" });
  const input = textBox(slot.get() ?? "", (text) => (slot.set(text || undefined), number()), { isLong: true });
  function number() {
    const lines = input.value.split("\n");
    input.rows = Math.max(10, lines.length + 1);
    numbers.textContent = lines.map((_, index) => index + 1).join("\n");
  }
  Object.assign(input, { wrap: "off", className: "mono" });
  number();
  return labelled(part, input, slot.path, box("numbered", numbers, input));
}

function unescaped(text) {
  try {
    return JSON.parse(`"${text.replace(/\\.|"/g, (found) => (found === '"' ? '\\"' : found))}"`);
  } catch {
    throw new Error("A backslash starts \\r, \\n, \\t, \\u0000 or \\\\.");
  }
}

function address(part, slot) {
  const set = (text) => slot.set(unlessEmpty({ ...(text && splitPort(text)), ...without(slot.get(), ["host", "port"]) }));
  return typed(part, { get: () => joinPort(slot.get()), set, path: () => [...slot.path(), "host"] });
}

function tick(part, slot) {
  const input = element("input", { type: "checkbox", checked: slot.get() ?? part.default });
  input.onchange = () => slot.set(input.checked === part.default ? undefined : input.checked);
  return labelled(part, input, slot.path);
}

function choice(part, slot) {
  const usual = part.default ?? null;
  return labelled(part, select(part.options, slot.get() ?? usual, (value) => slot.set(value === usual ? undefined : value)), slot.path);
}

function channels(part, slot, setup) {
  const chosen = () => slot.get() ?? [];
  const ticks = setup.channels.map(([id, label]) => {
    const input = element("input", { type: "checkbox", checked: chosen().includes(id) });
    input.onchange = () => slot.set(unlessEmpty(input.checked ? [...chosen(), id] : chosen().filter((one) => one !== id)));
    return labelled({ label }, input);
  });
  const none = element("p", { className: "faint" }, "This project has no channel yet, so alerts show only here. ", element("a", { href: "/settings/channels", target: "_blank" }, "Add a channel"));
  return located(group(part.label, ticks.length ? box("fields ticks", ticks) : none), slot.path);
}

function chips(part, slot) {
  const input = element("input", { spellcheck: false, autocapitalize: "off" }), line = box("row chips", input), chosen = () => slot.get() ?? [];
  function chip(text) {
    const remove = () => (slot.set(unlessEmpty(chosen().filter((one) => one !== text))), node.remove(), input.focus());
    const node = button(`${text} ✕`, remove, `Remove ${text}`);
    return node;
  }
  function add() {
    const text = input.value.trim();
    if (text && !chosen().includes(text)) slot.set([...chosen(), text]), input.before(chip(text));
    input.value = "";
  }
  input.onchange = add;
  input.onkeydown = (event) => event.key === "Enter" && !event.isComposing ? (event.preventDefault(), add()) : undefined;
  input.before(...chosen().map(chip));
  if (part.source) line.append(suggestions(input, search(part.source)));
  return labelled(part, input, slot.path, line);
}

function more(part, slot, setup) {
  const keys = keysOf(part.parts), open = keys.some((key) => slot.get()?.[key] !== undefined);
  const summary = element("summary", {}, part.label, " ", element("small", {}, part.hint));
  return element("details", { open }, summary, box("stack", drawAll(part.parts, slot, setup)));
}

function oneOf(part, slot, setup) {
  const keyOf = (option) => Object.keys(option.start)[0], has = (option) => slot.get()?.[keyOf(option)] !== undefined;
  const own = box("contents"), left = new Map();
  let chosen = part.options.find((option) => keyOf(option) && has(option)) ?? part.options[0];
  // The key that marks the option stays, also while its field is empty.
  const marked = (map) => (!keyOf(chosen) || map?.[keyOf(chosen)] !== undefined ? map : { ...chosen.start, ...map });
  const show = () => own.replaceChildren(...drawAll(chosen.parts, { ...slot, set: (map) => slot.set(marked(map)) }, setup));
  function choose(option) {
    const others = without(slot.get(), keysOf(chosen.parts));
    left.set(chosen, without(slot.get(), Object.keys(others)));
    chosen = option;
    slot.set(unlessEmpty({ ...(left.get(option) ?? option.start), ...others }));
    show();
  }
  show();
  return box(part.inline ? "line" : "stack", labelled(part, select(part.options.map((option) => [option, option.label]), chosen, choose)), own);
}

const slotOf = (item, changed, path) => ({ get: () => item.value, set: (value) => ((item.value = value), changed()), path });

function rows(part, slot, setup) {
  const parts = part.parts.length ? part.parts : [setup.flowStep];
  const list = rowList({
    noun: part.noun,
    isOrdered: true,
    items: (slot.get() ?? []).map((value) => ({ value })),
    fresh: () => ({ value: part.start }),
    write: (items) => slot.set(unlessEmpty(items.map(({ value }) => value))),
    draw: (item, changed, position) => box("stack", drawAll(parts, kept(slotOf(item, changed, () => [...slot.path(), position()]), {}), setup)),
  });
  return located(group(part.label, ...list), slot.path);
}

function pairs(part, slot, setup) {
  function write(items) {
    const filled = items.filter(({ name, value }) => name || value);
    const isRepeat = (item) => filled.includes(item) && filled.find(({ name }) => name === item.name) !== item;
    for (const item of items) item.input.setCustomValidity(isRepeat(item) ? "This name is given twice." : "");
    slot.set(unlessEmpty(Object.fromEntries(filled.map(({ name, value }) => [name, value]))));
  }
  function drawPair(item, changed) {
    item.input = textBox(item.name, (name) => ((item.name = name), changed()));
    return box("line", labelled({ label: "Name" }, item.input), drawAll(part.parts, slotOf(item, changed, () => [...slot.path(), item.name]), setup));
  }
  const items = Object.entries(slot.get() ?? {}).map(([name, value]) => ({ name, value }));
  return located(group(part.label, ...rowList({ noun: part.noun, items, fresh: () => ({ name: "", value: "" }), draw: drawPair, write })), slot.path);
}

const CONTROLS = {
  text: (part, slot) => typed(part, slot),
  lines: (part, slot) => typed(part, slot, { isLong: true }),
  number: (part, slot) => typed(part, slot, { read: (text) => (/^\d{1,9}$/.test(text) ? Number(text) : text) }),
  json: (part, slot) => typed(part, slot, { isLong: true, show: (value) => JSON.stringify(value, null, 2), read: (text) => JSON.parse(text, exactly) }),
  escaped: (part, slot) => typed(part, slot, { show: (text) => JSON.stringify(text).slice(1, -1), read: unescaped }),
  zone: (part, slot) => typed({ ...part, suggestions: Intl.supportedValuesOf("timeZone") }, slot),
  inside: (part, slot, setup) => box("contents", drawAll(part.parts, spelledOut(slot, part.short), setup)),
  beside: (part, slot, setup) => box("fields", drawAll(part.parts, slot, setup)),
  ...{ secret, code, address, tick, choice, channels, chips, more, oneOf, rows, pairs, expectations },
};
