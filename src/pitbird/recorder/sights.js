// What a document shows, as conditions that could prove a flow's success.

const MOST_SIGHTS = 2000;
// Counts, dates, greetings, empty lists and waits read differently on another day.
const CHANGEABLE =
  /\d|^(no|nothing) |\b(empty|morning|afternoon|evening|ago|today|loading|please wait|redirect\w*|signing in)\b/i;
const SIGN_OUT = /^(sign|log) ?(out|off)$/i;

function sightOf(element) {
  const role = roleOf(element);
  if (["heading", "status", "button", "link"].includes(role) && !isField(element)) {
    const name = nameOf(element);
    const kind = role === "heading" || role === "status" ? role : SIGN_OUT.test(name) ? "sign_out" : "control";
    return { kind: element.matches("h1, [aria-level='1']") ? "title" : kind, words: name, condition: { role, name } };
  }
  const isLeaf = childrenOf(element).every((child) => !(child instanceof Element));
  const text = isLeaf && !isField(element) && !element.isContentEditable ? tidy(textOf(element)) : "";
  return { kind: "text", words: text, condition: { text, exact: true } };
}

function sights() {
  const elements = allElements(document.body);
  const isSteady = (words) => isReadable(words) && /\p{L}{2}/u.test(words) && !CHANGEABLE.test(words);
  const found = elements.flatMap((element) => {
    const testId = testIdOf(element);
    const own = [sightOf(element), { kind: "test_id", words: testId, condition: { test_id: testId } }];
    return own.filter(({ words }) => isSteady(words) && isVisible(element));
  });
  const asked = elements.filter((element) => element.matches("input") && isSecretField(element) && isVisible(element));
  const { rejections } = wording();
  return {
    type: "view",
    origin: INHERITED_ORIGIN,
    path: location.pathname,
    is_error: performance.getEntriesByType("navigation")[0]?.responseStatus >= 400,
    is_rejecting: rejections > 0 && asked.length > 0,
    asks_for_code: asked.some(isCodeField),
    forms: [...new Set(asked.map(formOf))],
    sights: found.slice(0, MOST_SIGHTS).map(({ words, ...sight }) => ({ ...sight, key: plain(words) })),
  };
}

/** The same for a form that is shown again, as after a wrong password. */
const formOf = (field) => fieldsAround(field).map((one) => plain(nameOf(one)) || one.name).join("|");
