// The form of a maintenance window. `data-when="ID A B"` marks what counts only while that choice is A or B.
import { call, toast } from "./calls.js";
import { element } from "./editor/elements.js";
import "./zones.js";

const part = (id) => document.getElementById(id);
const form = part("repeats").form;

function follow(event) {
  for (const group of form.querySelectorAll("[data-when]")) {
    const [choice, ...values] = group.dataset.when.split(" ");
    group.hidden = group.disabled = !values.includes(part(choice).value);
  }
  const days = [...part("days").querySelectorAll(":checked")].map((day) => day.value);
  const [hour, minute] = part("time").value.split(":").map(Number);
  if (event?.target.closest("#days, #time")) part("weekly-cron").value = `${minute} ${hour} * * ${days.length === 7 ? "*" : days}`;
  part("days").elements[0].setCustomValidity(days.length ? "" : "Choose at least one day.");
  form.querySelector(".picker input").setCustomValidity(form.querySelector(".picker :checked") ? "" : "Choose a monitor or a tag, or cover all monitors.");
}

const choice = (name, { id, name: shown }) => element("label", {}, element("input", { type: "checkbox", name, value: id }), shown);

// What is ticked stays, whatever is searched for.
async function search(picker, field) {
  const name = picker.dataset.picks, q = field.value, list = picker.querySelector("div");
  const { items } = await call("GET", `/api/${name}?${new URLSearchParams({ q, limit: 50 })}`);
  if (q !== field.value) return;
  const ticked = new Map([...list.querySelectorAll(":checked")].map((box) => [box.value, box.parentElement]));
  list.replaceChildren(...ticked.values(), ...items.filter(({ id }) => !ticked.has(id)).map((item) => choice(name, item)));
}

for (const picker of form.querySelectorAll(".picker")) {
  const field = picker.querySelector("[type=search]");
  field.addEventListener("input", () => search(picker, field).catch(({ message }) => toast(message, "bad")));
  field.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
}

form.addEventListener("input", follow);
follow();
