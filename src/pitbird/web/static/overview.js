// The overview's search, its selection, and the field for a first monitor.
const TYPING_MS = 150, MOST_NAMED = 5;
const filters = document.getElementById("filters"), bulk = document.getElementById("bulk");
const boxes = () => [...document.querySelectorAll("td.pick input")];

// Names by id. It is kept here, since a row may leave the page when its status changes.
const selected = new Map();
let typing;

function showSelection() {
  if (!bulk) return;
  for (const box of boxes()) box.checked = selected.has(box.value);
  const all = document.getElementById("pick-all"), ticked = boxes().filter((box) => box.checked).length;
  if (all) Object.assign(all, { checked: ticked === boxes().length, indeterminate: ticked > 0 && ticked < boxes().length });
  const names = [...selected.values()], more = names.length - MOST_NAMED, elsewhere = names.length - ticked;
  bulk.hidden = !names.length;
  bulk.querySelector("b").textContent = `${names.length} selected${elsewhere ? `, ${elsewhere} not shown` : ""}`;
  bulk.querySelector("[value=delete]").dataset.confirm =
    `Delete ${names.slice(0, MOST_NAMED).join(", ")}${more > 0 ? ` and ${more} more` : ""}? Checks stop, and open alerts are resolved.`;
  for (const field of document.querySelectorAll("[name=ids]")) field.value = JSON.stringify([...selected.keys()]);
}

function clearSelection() {
  selected.clear();
  showSelection();
}

// A bare address or an unusual port seldom has a certificate.
function withScheme(text) {
  if (text.includes("://")) return text;
  const [, host, port] = /^(?:[^/?#]*@)?(\[.*?\]|[^:/?#]*)(?::(\d+))?/.exec(text);
  const isPlain = port ? !port.endsWith("443") : /^([\d.]+|\[.*|localhost)$/.test(host);
  return `${isPlain ? "http" : "https"}://${text}`;
}

filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("input", ({ target }) => {
  const address = new URL(location);
  target.value ? address.searchParams.set(target.name, target.value) : address.searchParams.delete(target.name);
  address.searchParams.delete("page");
  history.replaceState(null, "", address);
  clearTimeout(typing);
  typing = setTimeout(() => dispatchEvent(new Event("stale")), TYPING_MS);
});

addEventListener("change", ({ target }) => {
  if (!target.matches(".pick input")) return;
  for (const box of target.id === "pick-all" ? boxes() : [target]) {
    target.checked ? selected.set(box.value, box.dataset.name) : selected.delete(box.value);
  }
  showSelection();
});

addEventListener("click", ({ target }) => {
  if (target.id === "unpick") clearSelection();
  if (target.dataset.ask) document.getElementById(target.dataset.ask).showModal();
});

addEventListener("submit", ({ target }) => {
  if (target.id !== "first") return;
  const { address, http, name } = target.elements;
  http.value = withScheme(address.value.trim());
  name.value = URL.canParse(http.value) ? new URL(http.value).host : "";
}, { capture: true });

addEventListener("sent", clearSelection);
addEventListener("refreshed", showSelection);
addEventListener("pageshow", showSelection);
