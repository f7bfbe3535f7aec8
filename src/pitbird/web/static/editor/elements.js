// The elements that controls are made of.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

let count = 0;
export const newId = () => `part-${++count}`;
export const box = (className, ...children) => element("div", { className }, ...children);
export const button = (text, onclick, ariaLabel = null) => element("button", { type: "button", className: "small", onclick, ariaLabel }, text);
export const group = (label, ...children) => element("fieldset", { className: "group" }, label && element("legend", {}, label), ...children);
export const focusIn = (node) => node.querySelector("input, select, textarea")?.focus();

// The server's problems are shown at the node whose `path()` fits theirs best.
export const located = (node, path) => Object.assign(node, { path });

export function labelled({ label, hint }, input, path, shown = input) {
  input.id = newId();
  const note = hint && element("small", { id: newId() }, hint), name = element("label", { htmlFor: input.id }, label);
  if (note) input.setAttribute("aria-describedby", note.id);
  return located(input.type === "checkbox" ? box("field check", input, name, note) : box("field", name, shown, note), path);
}

// An input would drop a value's line breaks, and a textarea turns CRLF into LF.
export function textBox(value, write, { isLong = /[\r\n]/.test(value), placeholder = "" } = {}) {
  const input = element(isLong ? "textarea" : "input", { value, placeholder, spellcheck: false, autocapitalize: "off" });
  const ending = value.includes("\r\n") ? "\r\n" : "\n";
  input.addEventListener("input", () => write(input.value.replaceAll("\n", ending), input));
  return input;
}

// `options` are [value, label]. A value that is none of them is offered too.
export function select(options, value, write) {
  const all = options.some(([one]) => one === value) ? options : [...options, [value, String(value)]];
  const input = element("select", {}, all.map(([one, label]) => element("option", { selected: one === value }, label)));
  input.addEventListener("change", () => write(all[input.selectedIndex][0]));
  return input;
}

// Offers `find(typed)`, as [value, label], and returns the list to put beside the input.
export function suggestions(input, find) {
  const list = element("datalist", { id: newId() });
  let waiting;
  async function offer() {
    const asked = input.value, found = await find(asked);
    if (asked === input.value) list.replaceChildren(...found.map(([value, label = ""]) => element("option", { value, label })));
  }
  input.setAttribute("list", list.id);
  input.addEventListener("focus", offer);
  input.addEventListener("input", () => (clearTimeout(waiting), (waiting = setTimeout(offer, 150))));
  return list;
}

// Rows that can be added and removed, and moved if `isOrdered`. `draw(item, changed, position)` gives one's content.
export function rowList({ noun, items, fresh, draw, write, isOrdered }) {
  const list = element(isOrdered ? "ol" : "ul", { className: isOrdered ? "rows ordered" : "rows" });
  const inOrder = () => [...list.children], changed = () => write(inOrder().map((row) => row.item));
  const add = button(`Add ${noun}`, () => {
    list.append(rowOf(fresh()));
    rearranged();
    focusIn(list.lastChild);
  });

  function number() {
    for (const [index, row] of inOrder().entries()) {
      const name = `${noun} ${index + 1}`, { title, up, down, remove } = row.parts;
      title.textContent = name;
      Object.assign(up, { ariaLabel: `Move ${name} up`, ariaDisabled: String(!row.previousSibling) });
      Object.assign(down, { ariaLabel: `Move ${name} down`, ariaDisabled: String(!row.nextSibling) });
      remove.ariaLabel = `Remove ${name}`;
    }
  }

  const rearranged = () => (number(), changed());

  function rowOf(item) {
    const row = element("li", { item }), title = element("strong");
    // The neighbour is what moves, so that the button keeps the focus.
    const move = (neighbour, side) => neighbour && (row[side](neighbour), rearranged(), document.activeElement.scrollIntoView({ block: "nearest" }));
    const up = button("↑", () => move(row.previousSibling, "after")), down = button("↓", () => move(row.nextSibling, "before"));
    const remove = button("✕", () => ((row.nextSibling?.parts.remove ?? add).focus(), row.remove(), rearranged()));
    const content = draw(item, changed, () => inOrder().indexOf(row));
    row.parts = { title, up, down, remove };
    row.append(...(isOrdered ? [box("spread", title, box("actions", up, down, remove)), content] : [content, remove]));
    return row;
  }

  list.append(...items.map(rowOf));
  number();
  return [list, add];
}
