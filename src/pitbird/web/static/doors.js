// A link's secret follows its `#`. It leaves the address bar, and this tab keeps it across a reload or a sign-in.
import { call } from "./calls.js";

const part = (id) => document.getElementById(id);

function show(id) {
  part(id).hidden = false;
  part(id).querySelector("input:not([type=hidden], [readonly])")?.focus();
}

function showNoLink(why) {
  for (const shown of document.querySelectorAll("#with-link, #offer")) shown.hidden = true;
  Object.assign(part("no-link").querySelector("[role=alert]"), { textContent: why ?? "", hidden: !why });
  show("no-link");
}

function showOffer(offer) {
  for (const place of document.querySelectorAll("[data-offer]")) place.textContent = offer[place.dataset.offer];
  part("email").value = offer.email;
  show("offer");
  show(!offer.has_account ? "new-account" : offer.email === part("offer").dataset.signedInAs ? "own-account" : "other-account");
}

if (location.hash) sessionStorage[location.pathname] = location.hash.slice(1);
history.replaceState(null, "", location.pathname);
addEventListener("hashchange", () => location.reload());

const secret = sessionStorage[location.pathname];
for (const field of document.querySelectorAll("[name=secret]")) field.value = secret;

if (!part("no-link")) delete sessionStorage[location.pathname];
else if (!secret) showNoLink();
else if (part("offer")) call("POST", "/api/invitation/preview", { secret }).then(showOffer, ({ message }) => showNoLink(message));
else show("with-link");
