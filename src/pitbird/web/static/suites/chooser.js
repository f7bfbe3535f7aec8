// Chooses tests, monitors or services. Only the chosen and a few matches are ever on the page, however many the project has.
import { call } from "../calls.js";
import { element } from "../editor/elements.js";

const OFFERED = 8;

function button(text, label, data) {
  const one = element("button", { type: "button", className: "small", textContent: text, ariaLabel: label });
  Object.assign(one.dataset, data);
  return one;
}

// Its neighbour is what moves, so that the focus stays on the button that was pressed.
export function move(item, by) {
  const neighbour = by < 0 ? item.previousElementSibling : item.nextElementSibling;
  if (neighbour) by < 0 ? item.after(neighbour) : item.before(neighbour);
  document.activeElement.scrollIntoView({ block: "nearest" });
}

export const chosenIn = (chooser) => [...chooser.querySelectorAll("li")].map((item) => item.dataset.id);

export function start(chooser, { offersAtOnce = true } = {}) {
  const { section, under } = chooser.dataset, isOrdered = "ordered" in chooser.dataset;
  const [list, field, offers, note, value] = ["ol", "[type=search]", ".offers", "[role=status]", "[type=hidden]"].map((part) => chooser.querySelector(part));

  function add(id, name) {
    const item = element("li");
    item.dataset.id = id;
    item.append(element("span", { textContent: name }));
    if (isOrdered) item.append(button("↑", `Move ${name} up`, { move: -1 }), button("↓", `Move ${name} down`, { move: 1 }));
    item.append(button("Remove", `Remove ${name}`, { remove: "" }));
    list.append(item);
  }

  function changed(said = "") {
    const ids = chosenIn(chooser);
    if (value) value.value = JSON.stringify(ids);
    field.setCustomValidity("required" in chooser.dataset && !ids.length ? `Add at least one of your ${section}.` : "");
    note.textContent = said;
  }

  async function search() {
    const q = field.value, limit = Math.min(1000, OFFERED + list.children.length);
    const page = await call("GET", `${under}/${section}?${new URLSearchParams({ q, limit })}`).catch(({ message }) => void (note.textContent = message));
    if (!page || q !== field.value) return;
    // A job may run a test twice, so a search by name finds the chosen too.
    const taken = new Set(isOrdered && q ? [] : chosenIn(chooser)), free = page.items.filter(({ id }) => !taken.has(id));
    offers.replaceChildren(...free.slice(0, OFFERED).map(({ id, name }) => button(`+ ${name}`, `Add ${name}`, { add: id, name })));
    if (page.next || free.length > OFFERED) note.textContent = "There are more. Type to find them.";
    else if (page.items.length || q) note.textContent = page.items.length ? "" : "Nothing matches.";
    else note.replaceChildren(`This project has no ${section} yet. `, element("a", { href: `/new/${section.slice(0, -1)}`, target: "_blank", textContent: "Add one" }), ", then search for it here.");
  }

  chooser.addEventListener("click", ({ target }) => {
    const data = target.dataset, item = target.closest("li");
    if (data.move) {
      move(item, Number(data.move));
      changed(`${item.firstChild.textContent} is number ${[...list.children].indexOf(item) + 1} of ${list.children.length}.`);
    } else if (data.add) {
      add(data.add, data.name);
      (target.nextElementSibling ?? field).focus();
      target.remove();
      changed(`Added ${data.name}.`);
      if (!offers.children.length) (field.value = ""), search();
    } else if ("remove" in data) {
      (item.nextElementSibling?.lastChild ?? field).focus();
      item.remove();
      changed();
      search();
    }
  });
  field.addEventListener("input", search);
  field.addEventListener("keydown", async (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    await search();
    offers.firstChild?.focus();
  });
  for (const [id, name] of JSON.parse(chooser.dataset.chosen)) add(id, name);
  changed();
  offersAtOnce ? search() : field.addEventListener("focus", search, { once: true });
}

for (const chooser of document.querySelectorAll(".chooser:has([type=hidden])")) start(chooser);
