// Calls the API for the project that this page shows, whatever another tab has switched to since.
export const project = document.body.dataset.project;
export const ofProject = project ? { "Pitbird-Project": project } : {};
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Refusal extends Error {
  constructor({ message, code, problems = [] }) {
    super(message);
    Object.assign(this, { code, problems });
  }
}

export async function call(method, path, body, headers = {}, { signal, reviver } = {}) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const response = await fetch(path, {
    method,
    signal,
    headers: { ...ofProject, ...(isJson && { "Content-Type": "application/json" }), ...headers },
    body: isJson ? JSON.stringify(body) : body,
  }).catch(() => {
    throw new Refusal({ message: "The server did not answer. Check whether this took effect before you try again." });
  });
  const answer = await response.text().then((text) => JSON.parse(text, reviver)).catch(() => ({}));
  if (response.status === 412) answer.error = { code: "stale", message: "This was changed after you opened the page, so nothing was saved. Reload to see that change, then make yours again." };
  if (response.status === 409 && answer.error) answer.error.message = answer.error.message.replace(/^[\w ]+ '(.*?)': (is in use by .*)$/gm, "“$1” cannot be deleted while it $2.");
  if (!response.ok) throw new Refusal(answer.error ?? { message: `The server answered ${response.status}.` });
  return answer;
}

let fading;

export function toast(text, tone = "") {
  const shown = document.getElementById("toast");
  Object.assign(shown, { textContent: text, className: `toast ${tone}` });
  clearTimeout(fading);
  fading = setTimeout(() => shown.replaceChildren(), tone ? 12000 : 4000);
}

export function confirmed(question, verb, isDanger) {
  const dialog = document.getElementById("confirm");
  dialog.querySelector("p").textContent = question;
  Object.assign(dialog.querySelector("[value=yes]"), { textContent: verb, className: isDanger ? "danger" : "primary" });
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(!!dialog.returnValue), { once: true }));
}
