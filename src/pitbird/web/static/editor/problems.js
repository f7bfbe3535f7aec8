// Shows what the server refused at the fields, or the lines, that it is about.
import { element, newId } from "./elements.js";

const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");
const spelled = ({ path, message }) => (path.length ? `${path.join(".")}: ${message}` : sentence(message));

// Of `candidates`, the first that shares the longest start with `path`.
function nearest(candidates, pathOf, path) {
  let best, most = 0;
  for (const candidate of candidates) {
    const own = pathOf(candidate), differing = path.findIndex((part, index) => part !== own[index]);
    const shared = differing < 0 ? path.length : differing, score = shared && shared + (shared === own.length) / 2;
    if (score > most) (best = candidate), (most = score);
  }
  return best;
}

export function clearProblems(within) {
  for (const note of within.querySelectorAll(".problem")) note.remove();
  for (const input of within.querySelectorAll("[aria-invalid]")) input.ariaInvalid = null;
}

export function showAt(node, message) {
  const note = element("small", { className: "problem", id: newId() }, sentence(message));
  const input = node.matches("fieldset") ? null : [...node.querySelectorAll("input, select, textarea")].at(-1);
  node.append(note);
  input?.setAttribute("aria-invalid", "true");
  input?.setAttribute("aria-describedby", [...node.querySelectorAll("small")].map(({ id }) => id).join(" "));
  for (let around = node; (around = around.parentElement.closest("details")); ) around.open = true;
}

// Returns, in words, those that have no field.
export function showAtFields(form, problems) {
  const nodes = [...form.querySelectorAll(".field, .line, .group")].filter((node) => node.path);
  return problems.filter(({ path, message }) => {
    const missing = /^needs '(\w+)'$/.exec(message)?.[1];
    const node = nearest(nodes, (one) => one.path(), missing ? [...path, missing] : path);
    if (node) showAt(node, missing && node.path().at(-1) === missing ? "this is needed" : message.replaceAll("`", ""));
    return !node;
  }).map(spelled);
}

export const withLines = (problems, lines) => problems.map((problem) => {
  const found = nearest(lines, ({ path }) => path, problem.path);
  return (found ? `Line ${found.line}: ` : "") + spelled(problem);
});
