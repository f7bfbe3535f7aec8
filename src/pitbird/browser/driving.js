// What a flow asks of a document, as window[Symbol.for("pitbird")]. Needs elements.js and structure.js.

const DOCUMENT = String(Math.random());
const INHERITED_ORIGIN = self.origin;
const MOST_MATCHES = 10;
const MOST_CANDIDATES = 60;

const known = [];
const typedInto = new WeakSet();
const clicked = new WeakSet();
const idOf = (element) => (known.includes(element) ? known.indexOf(element) : known.push(element) - 1);

// A short timer that was set on loading, or on our input, often brings a banner or makes a form work.
const now = performance.now.bind(performance);
const timers = new Map();
let causedAt = now();
for (const type of ["DOMContentLoaded", "load", "click", "keydown"]) {
  const note = (event) => {
    if (!event.isTrusted) return;
    causedAt = now();
    if (type === "click") for (const node of event.composedPath()) clicked.add(node);
  };
  addEventListener(type, note, true);
}
window.setTimeout = new Proxy(setTimeout, {
  apply(original, self, given) {
    const id = Reflect.apply(original, self, given);
    const isCaused = document.readyState !== "complete" || now() - causedAt < 1000;
    if (isCaused && given[1] <= 3000) timers.set(id, now() + Number(given[1]));
    return id;
  },
});
window.clearTimeout = new Proxy(clearTimeout, {
  apply: (original, self, given) => (timers.delete(given[0]), Reflect.apply(original, self, given)),
});

function hasTimers() {
  for (const [id, due] of timers) if (due < now()) timers.delete(id);
  return timers.size > 0;
}

const SUITS = {
  fill: isTypable,
  select: (element) => tagOf(element) === "select",
  check: (element) => TICKED_ROLES.has(roleOf(element)),
};
SUITS.totp = SUITS.fill;

/** The control that an action on this element means: text stands for its button, a label or a wrapper for its field. */
function controlFor(element, action) {
  const suits = SUITS[action];
  if (!suits) {
    const text = plain(textOf(element));
    const isAllOfIt = (one) => isControl(one) && text && plain(textOf(one)) === text;
    return closest(element, isControl) ?? allElements(element).find(isAllOfIt) ?? element;
  }
  const labelled = closest(element, (one) => tagOf(one) === "label")?.control;
  const inside = allElements(element).filter((one) => suits(one) && isVisible(one));
  return [element, labelled, inside.length === 1 && inside[0]].find((one) => one && suits(one));
}

const wasTypedInto = remembered((scope) => controlsIn(scope).some((one) => typedInto.has(one)));

/** Of several matches, those that a person at this point of the flow would take. */
function narrowed(elements) {
  const preferences = [
    isControl,
    (element) => closest(element, (one) => fitsCss(one, ":modal, [aria-modal=true]")),
    (element) => wasTypedInto(scopeOf(element)),
  ];
  for (const prefers of preferences) {
    const preferred = elements.length > 1 ? elements.filter(prefers) : [];
    if (preferred.length) elements = preferred;
  }
  const leadsToTheSamePage = (link) => /^[^#j]/.test(link.getAttribute("href") ?? "") && link.href === elements[0].href;
  return elements.every(leadsToTheSamePage) ? elements.slice(0, 1) : elements;
}

function matchesOf({ target, action }) {
  const found = find(target);
  if (action === "wait_for") return found.slice(0, Math.max(MOST_MATCHES, target.nth ?? 0));
  const controls = [...new Set(found.map((element) => controlFor(element, action)).filter(Boolean))];
  return target.nth ? controls.slice(0, target.nth) : narrowed(controls).slice(0, MOST_MATCHES);
}

function isEnabled(element) {
  const modal = document.querySelector("dialog:modal");
  const isBehindModal = modal && !closest(element, (one) => fitsCss(one, "dialog:modal"));
  return !isBehindModal && !fitsCss(element, ":disabled") && !closest(element, (one) => one.ariaDisabled === "true");
}

const isMessage = (element) =>
  fitsCss(element, "[role=alert], [role=status], [aria-live], [class*=toast i], [class*=snackbar i], [class*=flash i]");
const isLinkInRow = (element) =>
  roleOf(element) === "link" &&
  Boolean(closest(element, (one) => ROWS.has(roleOf(one)))) &&
  !closest(element, (one) => roleOf(one) === "navigation");
const valueOf = (element) => (element.isContentEditable ? element.textContent : element.value);
const isTicked = (element) => element.checked ?? element.ariaChecked === "true";

function described(element) {
  const control = isControl(element);
  const { place = "", position = 0, members = [], isOnlySubmit = false } = control ? placeOf(element) : {};
  return {
    id: idOf(element),
    role: roleOf(element),
    name: plain(control ? nameOf(element) : textOf(element).slice(0, 500)),
    is_named_by_copy: !control || isLinkInRow(element),
    place,
    position,
    is_field: isField(element),
    is_password: isPassword(element),
    is_message: Boolean(closest(element, isMessage)),
    is_enabled: isEnabled(element),
    is_empty: valueOf(element) === "",
    is_ticked: isTicked(element),
    is_only_submit: isOnlySubmit,
    was_used: typedInto.has(element) || clicked.has(element),
    form_was_typed_into: members.some((one) => typedInto.has(one)),
    form_lacks_a_value: members.some((one) => one.validity?.valueMissing),
  };
}

const anyOf = (...rows) => `(?:${rows.join("|")})`;
const SECRET = anyOf(
  "password|passphrase|credential|passwort|kennwort|zugangsdaten|mot de passe|identifiants|contraseña|credenciales",
  "senha|credenciais|credenziali|wachtwoord|hasło|lösenord|пароль|パスワード|密码|密碼|비밀번호",
);
const WRONG = "(?<![a-z])" + anyOf(
  "incorrect|invalid|wrong|bad|not (?:correct|valid|right|recogni[sz]ed)|n[o'’]t (?:right|match)|rejected|expired",
  "falsch|ungültig|erroné|inválid|incorret|errat|non valid|onjuist|ongeldig|nieprawidłow|fel|неверн",
  "正しくありません|間違|错误|錯誤|不正确|잘못",
);
const REJECTION = new RegExp(
  anyOf(
    `${SECRET}.{0,40}?${WRONG}`,
    `${WRONG}(?![^.!]*(?:token|captcha))[^.!]{0,50}?${SECRET}`,
    "(?:do|does|did)n['’]t match|invalid (?:login|sign.?in)|(?:log.?in|sign.?in|authentication) failed",
    "account (?:is|has been|was) (?:\\w+ )?(?:locked|disabled|suspended)",
  ),
  "giu",
);
const CODE = "(?:code|(?<![a-z])t?otp|código|codice|код|コード|验证码|驗證碼)";
const WRONG_CODE = new RegExp(anyOf(`${CODE}.{0,40}?${WRONG}`, `${WRONG}[^.!]{0,50}?${CODE}`), "giu");
const OUTAGE = new RegExp(
  anyOf(
    "unavailable|unreachable|maintenance|timed? ?out|went wrong|not (?:available|reachable|responding)",
    "(?:server|internal|database|network|connection) (?:error|refused|failed|failure|is down)",
    "(?:not|n['’]t|unable to|failed to) (?:be )?(?:reach|connect|contact)",
  ),
  "gi",
);

/** How often the page speaks of a wrong password or code, and of an outage. Its text stays here. */
function wording() {
  const lines = (document.body ? textOf(document.body) : "").split(/ {2,}/).map(tidy);
  const count = (pattern) => lines.reduce((sum, line) => sum + (line.match(pattern)?.length ?? 0), 0);
  const [rejections, wrong_codes, outages] = [REJECTION, WRONG_CODE, OUTAGE].map(count);
  return { rejections, wrong_codes, outages, length: lines.join("").length };
}

const hasText = (element) => /\S/.test(textOf(element));

function look({ queries, with_candidates, with_wording }) {
  const began = now();
  const matches = queries.map((query) => {
    try {
      return query ? matchesOf(query) : [];
    } catch (error) {
      if (error.name === "SyntaxError") return null;
      throw error;
    }
  });
  const target = queries[0]?.action === "wait_for" ? null : matches[0]?.[0];
  const isCandidate = (element) => isControl(element) && roleOf(element) !== "link" && isVisible(element);
  const candidates = with_candidates && !target ? allElements().filter(isCandidate).slice(0, MOST_CANDIDATES) : [];
  const structure = structureOf(target);
  return {
    document: DOCUMENT,
    origin: location.protocol === "about:" ? INHERITED_ORIGIN : location.origin,
    is_parsing: document.readyState === "loading",
    is_working: hasTimers() || Boolean(document.querySelector("[aria-busy=true]")?.checkVisibility()),
    matches: matches.map((elements) => elements?.map(described) ?? null),
    candidates: candidates.map(described),
    structure,
    is_blank: !document.body || (!structure.variants[0] && !hasText(document.body)),
    wording: with_wording ? wording() : null,
    took_ms: now() - began,
  };
}

function focused() {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element;
}

function announce(element, ...types) {
  for (const type of types) element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}

/** Unlike the keyboard, which goes wherever the focus has moved meanwhile, this cannot leave the document. */
function typeInto(element, text) {
  element.focus();
  if (focused() !== element && !(element.isContentEditable && isInside(element, focused()))) return false;
  if (/^(date|time|month|week|color|range)/.test(element.type)) {
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(element, text);
    announce(element, "input", "change");
  } else {
    element.isContentEditable ? getSelection().selectAllChildren(element) : element.select();
    document.execCommand(text ? "insertText" : "delete", false, text);
    element.dispatchEvent(new KeyboardEvent("keyup", { key: "Unidentified", bubbles: true, composed: true }));
  }
  typedInto.add(element);
  return !text || valueOf(element) !== "";
}

function fill(element, text) {
  const isBox = (one) => isTypable(one) && one.maxLength === 1 && isVisible(one);
  if (!isBox(element) || text.length < 2) return typeInto(element, text);
  const boxes = allElements(scopeOf(element)).filter(isBox);
  memory.clear();
  const rest = boxes.slice(boxes.indexOf(element));
  return [...text].every((character, position) => rest[position] && typeInto(rest[position], character));
}

function choose(element, wanted) {
  const options = [...element.options].filter((option) => !option.disabled);
  const labelled = options.find((one) => plain(one.label) === plain(wanted));
  const option = labelled ?? options.find((one) => one.value === wanted);
  if (!option) return false;
  element.selectedIndex = option.index;
  typedInto.add(element);
  announce(element, "input", "change");
  return true;
}

function textNodes(node = document.documentElement) {
  if (node instanceof Text) return [node];
  return node instanceof Element ? childrenOf(node).flatMap((one) => textNodes(one)) : [];
}

/** An element that was seen in another document is gone. */
const held = ([document, id]) => (document === DOCUMENT && known[id].isConnected ? known[id] : null);

const api = {
  look(request) {
    try {
      return look(request);
    } catch {
      return "unreadable";
    } finally {
      memory.clear();
    }
  },
  face: (key) => held(key) && (faceOf(held(key)) ?? held(key)),
  element: held,
  wasClicked: (key) => !held(key) || clicked.has(held(key)) || clicked.has(faceOf(held(key))),
  /** Bound to this document, so that a value sent to it cannot arrive in the next one. */
  field(key) {
    const element = held(key);
    return { enter: (text) => Boolean(element) && (SUITS.select(element) ? choose : fill)(element, text) };
  },
  texts() {
    const nodes = textNodes();
    const hide = (positions) => positions.forEach((position) => (nodes[position].data = "***"));
    return { read: () => nodes.map((node) => node.data), hide };
  },
};
// A frame's first, empty document shares its window with the one that follows.
const KEY = Symbol.for("pitbird");
if (!(KEY in window)) Object.defineProperty(window, KEY, { value: Object.freeze(api) });
