// Shows when the typed schedule would run. The server works it out, as it will for the job.
import { ofProject } from "../calls.js";
import "../zones.js";

const shown = document.getElementById("next-runs"), { cron, timezone } = shown.closest("form").elements;
const asked = () => String(new URLSearchParams({ cron: cron.value, timezone: timezone.value }));
let typing;

async function show() {
  const query = asked(), page = await fetch(`?${query}`, { headers: ofProject }).then((response) => response.text(), () => "");
  if (query === asked()) shown.textContent = new DOMParser().parseFromString(page, "text/html").getElementById(shown.id)?.textContent ?? "";
}

for (const field of [cron, timezone]) field.addEventListener("input", () => (clearTimeout(typing), (typing = setTimeout(show, 250))));
if (cron.value) show();
