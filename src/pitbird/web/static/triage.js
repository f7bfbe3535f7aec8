// Shows the events of `ask` and `brief` as they come. Stopping, or leaving the page, ends the model's call.
import { ofProject } from "./calls.js";
import { element } from "./editor/elements.js";

const SILENCE_MS = 30000;
const form = document.getElementById("asking"), told = form.querySelector(".told"), stop = form.querySelector("[data-stop]");
const note = (textContent, className = "faint") => told.append(element("p", { textContent, className }));

let attempt;

function show(event, numbers) {
  if (event.type === "claim") {
    const line = element("p", { textContent: event.text });
    for (const { id, text, link } of event.evidence) {
      if (!numbers.has(id)) numbers.set(id, numbers.size + 1);
      line.append(element("a", { textContent: `[${numbers.get(id)}]`, href: link, title: text, ariaLabel: `Evidence ${numbers.get(id)}: ${text}` }));
    }
    told.append(line);
  } else if (event.type === "notice") note(event.text);
  else if (event.type === "error") note(event.error.message, "notice bad");
  else if (event.type === "done" && event.dropped) note(`Sentences left out, as they cited no evidence: ${event.dropped}.`);
  return event.type === "done" || event.type === "error";
}

async function listen(verb, { signal }, heard) {
  const body = JSON.stringify(verb === "ask" ? { question: form.elements.question.value } : {});
  const response = await fetch(`${form.dataset.route}/${verb}`, { method: "POST", signal, body, headers: { ...ofProject, "Content-Type": "application/json" } });
  if (!response.ok) return note((await response.json()).error.message, "notice bad");
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader(), numbers = new Map();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; heard()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    if (lines.some((line) => show(JSON.parse(line), numbers))) return;
  }
  throw new Error("cut off");
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  attempt?.abort("replaced");
  const own = (attempt = new AbortController());
  let silence;
  const heard = () => (clearTimeout(silence), (silence = setTimeout(() => own.abort("silent"), SILENCE_MS)));
  told.replaceChildren();
  stop.hidden = false;
  heard();
  await listen(event.submitter.value, own, heard).catch(() => {
    if (own.signal.reason === "stopped") note("Stopped.");
    else if (own === attempt) note("The answer was cut off. Try again.", "notice bad");
  });
  clearTimeout(silence);
  stop.hidden ||= own === attempt;
});

stop.addEventListener("click", () => attempt.abort("stopped"));
