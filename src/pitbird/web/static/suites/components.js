// The components of a status page, in order.
import { READERS } from "../forms.js";
import { chosenIn, move, start } from "./chooser.js";

const list = document.getElementById("components"), adder = document.getElementById("add-component");
const blank = document.getElementById("new-component").content;
const nameIn = (card) => card.querySelector("[data-name]");
const serviceIn = (card) => card.querySelector("[data-service]")?.value;
const showChooser = (card) => (card.querySelector(".chooser").hidden = Boolean(serviceIn(card)));

// An object would put a name such as "2024" first.
READERS.components = () => {
  const entries = [...list.children].map((card) => [nameIn(card).value.trim(), serviceIn(card) ? { service: serviceIn(card) } : chosenIn(card)]);
  return new Proxy(Object.fromEntries(entries), { ownKeys: () => entries.map(([name]) => name) });
};

function refuseTwins() {
  const fields = [...list.children].map(nameIn), names = fields.map((field) => field.value.trim());
  fields.forEach((field, at) => field.setCustomValidity(names.indexOf(names[at]) < at ? "Another component has this name." : ""));
}

for (const own of list.querySelectorAll("[data-service]")) {
  own.replaceWith(Object.assign(blank.querySelector("[data-service]").cloneNode(true), { value: own.value }));
}
list.addEventListener("input", refuseTwins);
list.addEventListener("change", ({ target }) => showChooser(target.closest(".component")));
[...list.children].forEach(showChooser);
list.addEventListener("click", ({ target }) => {
  if (!target.matches(".whole")) return;
  const card = target.closest(".component");
  if (target.dataset.move) return move(card, Number(target.dataset.move));
  card.remove();
  adder.focus();
  refuseTwins();
});
adder.addEventListener("click", () => {
  list.append(blank.cloneNode(true));
  start(list.lastElementChild.querySelector(".chooser"));
  nameIn(list.lastElementChild).focus();
});
for (const chooser of list.querySelectorAll(".chooser")) start(chooser, { offersAtOnce: list.children.length === 1 });
