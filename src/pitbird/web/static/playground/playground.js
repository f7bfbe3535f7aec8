// Each kind of check has a draft. Drafts live in this page alone, since one may spell out a password.
import { call, confirmed, pause, toast } from "../calls.js";
import { button, element } from "../editor/elements.js";
import { resultOf } from "../editor/trial.js";
import { READERS } from "../forms.js";
import { codeEditor } from "./code.js";
import { copyOf, showProgress } from "./progress.js";

const RUNS = "/api/playground/runs", RETRY_MS = 2000;
const byId = (id) => document.getElementById(id), faint = (text) => element("p", { className: "faint" }, text);
const form = byId("draft"), source = byId("source"), naming = byId("naming"), editors = JSON.parse(form.dataset.editors);
const sources = Object.fromEntries(Object.entries(editors).map(([name, { examples }]) => [name, Object.values(examples)[0]]));
// What can be had again: the examples, and what has been run or saved.
const safe = new Set(["", ...Object.values(editors).flatMap(({ examples }) => Object.values(examples))]);
const code = codeEditor(source, byId("gutter"), () => (kind === "script" ? "    " : "  "));

let kind, shown, following, isStarting = false;

const draft = () => ({ format: editors[kind].format, source: source.value, variables: kind === "script" ? READERS.list(form.elements.variables.value) : [] });
const mayReplace = async (name) => safe.has(sources[name]) || confirmed("Replace what you have written? It has not been run or saved.", "Replace", true);

function choose(name, text = sources[name]) {
  form.elements.kind.value = kind = name;
  code.show((sources[name] = text));
  for (const part of form.querySelectorAll("[data-for]")) part.hidden = !part.dataset.for.split(" ").includes(name);
  const examples = Object.entries(editors[name].examples);
  byId("examples").replaceChildren(...examples.map(([label, example]) => button(label, async () => (await mayReplace(name)) && (choose(name, example), source.focus()))));
  byId("refusal").hidden = true;
  markLine();
}

// A line is marked only in the text that was run.
function markLine() {
  const isCurrent = shown?.source === source.value, { result, failing_line: failing, progress = [] } = (isCurrent && shown.run) || {};
  const running = !result && progress.findLast(({ type, outcome }) => type === "step" && outcome === "unfinished")?.line;
  code.mark(failing || running, running ? "busy" : result?.status === "down" ? "bad" : "unsure");
  byId("outdated").hidden = !shown?.run.result || isCurrent;
  byId("to-line").hidden = !failing;
  byId("to-line").firstChild.textContent = `Go to line ${failing}`;
}

function showRun(run) {
  const { state, result, progress } = run, isNews = shown.run?.state !== state, hadStop = document.activeElement === byId("stop");
  shown.run = run;
  if (isNews) byId("result").replaceChildren(...(state === "finished" ? resultOf(result) : [copyOf(`[data-status=${state}]`)]));
  showProgress(byId("progress"), progress, !!result);
  byId("stop").hidden = !!result;
  if (result && hadStop) byId("run").focus();
  markLine();
  if (isNews) dispatchEvent(new Event("stale"));
}

async function follow(run, text) {
  following?.abort();
  const { signal } = (following = new AbortController());
  shown = { source: text };
  safe.add(text);
  history.replaceState(null, "", `?${new URLSearchParams({ run: run.id, project: document.body.dataset.project })}`);
  for (showRun(run); !run.result; showRun(run)) {
    const now = await call("GET", `${RUNS}/${run.id}/progress?after=${run.changes}`, undefined, {}, { signal }).catch((refusal) => refusal);
    if (signal.aborted) return;
    if (["not_found", "not_allowed", "not_signed_in"].includes(now.code)) return (byId("stop").hidden = true), byId("result").replaceChildren(faint(now.message));
    if (now instanceof Error) await pause(RETRY_MS);
    else run = now;
    if (signal.aborted) return;
  }
}

function showRefusal({ message }) {
  const line = Number(/^Line (\d+):/.exec(message)?.[1]);
  Object.assign(byId("refusal"), { hidden: false, textContent: message });
  code.mark(line, "bad");
}

const stop = () => call("POST", `${RUNS}/${shown.run.id}/stop`);

async function start() {
  const sent = draft();
  byId("refusal").hidden = true;
  // Nobody would be watching it any more, and it would keep its place.
  if (shown && !shown.run.result) await stop();
  follow(await call("POST", RUNS, sent), sent.source);
  byId("outcome").scrollIntoView({ block: "nearest" });
}

async function reopen(id) {
  const run = await call("GET", `${RUNS}/${encodeURIComponent(id)}`), name = run.type in editors ? run.type : "http";
  if (!(await mayReplace(name))) return;
  if (name === "script") form.elements.variables.value = run.variables.join(", ");
  choose(name, run.source);
  follow(run, source.value);
  return true;
}

const showGone = ({ code, message }) => toast(code === "not_found" ? "This run is gone, or is somebody else's." : message, "bad");

async function save() {
  const test = await call("POST", "/api/playground/tests", { ...draft(), name: naming.querySelector("input").value });
  for (const text of Object.values(sources)) safe.add(text);
  sessionStorage.toast = "Saved.";
  location.assign(`/tests/${encodeURIComponent(test.id)}`);
  await new Promise((resolve) => addEventListener("pagehide", resolve));
}

async function alone(work) {
  if (isStarting) return;
  isStarting = true;
  await work().catch((refusal) => (naming.close(), showRefusal(refusal)));
  isStarting = false;
}

for (const radio of form.elements.kind) radio.onchange = () => choose(radio.value);
source.addEventListener("input", () => ((sources[kind] = source.value), markLine()));
form.onsubmit = (event) => (event.preventDefault(), alone(start));
naming.querySelector("form").onsubmit = (event) => (event.preventDefault(), alone(save));
byId("stop").onclick = () => stop().catch(showRefusal);
byId("keep").onclick = () => naming.showModal();
byId("to-line").firstChild.onclick = () => code.goTo(shown.run.failing_line);
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.target.closest("dialog, a")) event.preventDefault(), event.repeat || form.requestSubmit();
});
addEventListener("click", (event) => {
  const id = event.target.dataset?.run;
  if (!id || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  reopen(id).then((isOpen) => isOpen && (source.focus({ preventScroll: true }), form.scrollIntoView()), showGone);
});
addEventListener("beforeunload", (event) => Object.values(sources).every((text) => safe.has(text)) || event.preventDefault());

choose(form.elements.kind.value);
source.readOnly = false; // The example would have replaced anything typed before now.
const wanted = new URLSearchParams(location.search).get("run");
if (wanted) reopen(wanted).catch(showGone);
