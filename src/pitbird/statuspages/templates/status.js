// The page can be read without this. It shows times in the visitor's zone, and keeps an open tab from going stale.
const REFRESH_EVERY_MS = 30_000;
const LOCALES = navigator.languages.filter((tag) => /^en(-[A-Z]{2})?$/.test(tag)).concat("en-GB");
const PARTS = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };
let shown;

function localize(root) {
  for (const time of root.querySelectorAll("time")) {
    const timeZoneName = time.closest(".banner") ? "short" : undefined;
    time.textContent = new Date(time.dateTime).toLocaleString(LOCALES, { ...PARTS, timeZoneName });
  }
}

function replaceLive(page) {
  const old = document.getElementById("live"), fresh = page.getElementById("live");
  const focused = old.contains(document.activeElement) && document.activeElement.closest("details")?.id;
  for (const opened of old.querySelectorAll("details[open]")) page.getElementById(opened.id)?.setAttribute("open", "");
  localize(fresh);
  document.querySelector("link[rel=icon]").href = page.querySelector("link[rel=icon]").getAttribute("href");
  old.replaceWith(fresh);
  if (focused) document.getElementById(focused)?.querySelector("summary").focus({ preventScroll: true });
}

async function refresh() {
  if (document.hidden) return;
  try {
    const answer = await fetch(location.pathname, { signal: AbortSignal.timeout(REFRESH_EVERY_MS / 2) });
    const text = await answer.text();
    if (!answer.ok) throw new Error(answer.statusText);
    if (text !== shown) replaceLive(new DOMParser().parseFromString(text, "text/html"));
    shown = text;
    document.getElementById("stale").hidden = true;
  } catch {
    document.getElementById("stale").hidden = false;
  }
}

localize(document);
setInterval(refresh, REFRESH_EVERY_MS);
document.addEventListener("visibilitychange", refresh);
