import { toast } from "./calls.js";
import { READERS } from "./forms.js";

// A moment is shown in the reader's time zone.
for (const field of document.querySelectorAll("[data-at]")) {
  const moment = new Date(field.dataset.at);
  field.defaultValue = new Date(moment - moment.getTimezoneOffset() * 60000).toISOString().slice(0, 16);
}

// For what is not sent as JSON: a filter, or an upload.
addEventListener("formdata", ({ target, formData }) => {
  for (const field of target.querySelectorAll("[data-as]")) {
    formData.delete(field.name);
    for (const value of field.value ? [READERS[field.dataset.as](field.value)].flat() : []) formData.append(field.name, value);
  }
});

// A test that fails is still a good answer.
addEventListener("submit", ({ target }) => {
  if (!("trial" in target.dataset)) return;
  target.addEventListener("sent", showOutcome);
});

function showOutcome({ detail }) {
  detail.state === "delivered" ? toast("The test was delivered.") : toast(`The test failed: ${detail.error}`, "bad");
}

addEventListener("click", ({ target }) => {
  const { renames, deletes, name } = target.dataset, dialog = document.getElementById(renames ? "rename" : "delete");
  if (!renames && !deletes) return;
  dialog.querySelector("[name=id]").value = renames ?? deletes;
  dialog.querySelector("[name=name]").value = renames ? name : "";
  dialog.querySelector("[data-project]")?.replaceChildren(name);
  dialog.querySelector("[data-error]").hidden = true;
  dialog.showModal();
});

addEventListener("sent", ({ target }) => target.querySelector("[data-reveal]")?.scrollIntoView({ block: "nearest" }));
