// A page reduced to its forms, controls and landmarks, and an element's place among them. Needs elements.js.

const LANDMARKS = words("alertdialog banner complementary contentinfo dialog form main navigation search");
const ROWS = words("row listitem article option treeitem");
const PASSING = words("alert log marquee status timer tooltip");
const MOST_CARDS = 12;

const isPassword = (element) => fitsCss(element, "input[type=password]");
const isForm = (element) => tagOf(element) === "form" || roleOf(element) === "form";
const isButton = (element) => roleOf(element) === "button" && !isField(element);
const isRequired = (element) => element.required === true || element.ariaRequired === "true";

/** The role, and for a field its input type. <button> and <input type=submit> are the same to a user. */
function kindOf(element) {
  return roleOf(element) + (isField(element) && typeof element.type === "string" ? `:${element.type}` : "");
}

/** Messages come and go, and a pager comes with the number of rows. */
function isNoise(element, role) {
  const hint = `${element.getAttribute("aria-label")} ${element.getAttribute("class")}`;
  return PASSING.has(role) || /pagination|\bpager\b/i.test(hint);
}

/** Tells a field of a repeated row from another field of the same type. It is never part of the structure. */
function keyOf(field, isListed) {
  const key = field.getAttribute("name") || nameOf(field);
  if (!key || field.maxLength === 1) return String(Math.random());
  return isListed || key.includes("[") || TICKED_ROLES.has(roleOf(field)) ? key.replace(/\d+/g, "") : key;
}

function controlParts(element, role, { form, row }) {
  if (!isVisible(element)) return [];
  if (isField(element)) {
    if (row && !(form && isTypable(element))) return [];
    const token = kindOf(element) + (isRequired(element) ? "!" : "");
    return [{ token, type: "field", key: keyOf(element, row || !form) }];
  }
  if (row) return [];
  if (role !== "link") return [{ token: role, type: "button" }];
  // Links are content, except one that stands by itself in a form, such as "Forgot password".
  const inSentence = childrenOf(parentOf(element)).some((node) => node instanceof Text && /\p{L}/u.test(node.data));
  return form && !inSentence ? [{ token: role, type: "link" }] : [];
}

/** `anchors` are the elements that hold a password field or the step's target: those are never rows of data. */
function partsOf(element, within, anchors) {
  const role = roleOf(element);
  const isAnchor = anchors.has(element);
  if (!isAnchor && (WITHOUT_TEXT.has(tagOf(element)) && !isField(element) || isNoise(element, role))) return [];
  const isRow = (ROWS.has(role) || fitsCss(element, "li, tr")) && !isAnchor && !within.login;
  if (isControl(element) && !isRow) return controlParts(element, role, within);
  if (tagOf(element) === "iframe") return within.form && isPainted(element) ? [{ token: "iframe", type: "frame" }] : [];
  if (isRow && !within.form) return [];
  const inner = { ...within, row: within.row || isRow };
  if (isForm(element) && !inner.row) Object.assign(inner, { form: true, login: allElements(element).some(isPassword) });
  const children = elementsIn(element);
  const groups = children.map((child) => ({ child, parts: partsOf(child, inner, anchors) }));
  const filled = groups.filter((group) => group.parts.length);
  for (const group of inner.asksForPassword ? [] : filled) {
    if (anchors.has(group.child) || !mayBeTheOnlyCard(group, children)) continue;
    for (const part of group.parts) part.cards = [...(part.cards ?? []), group.child];
  }
  const parts = withRepeatsMarked(filled, inner);
  if (!LANDMARKS.has(role) || inner.row) return parts;
  const isShown = element.checkVisibility({ visibilityProperty: true }) || isPainted(element);
  return isShown ? [{ token: role, type: "landmark", inner: parts, ordered: inner.form }] : parts;
}

const hasOwnText = (node) =>
  node instanceof Element ? !isControl(node) && childrenOf(node).some(hasOwnText) : Boolean(textOf(node).trim());
const flattened = (parts) => parts.flatMap((part) => [part, ...flattened(part.inner ?? [])]);

const isNamed = (element, pattern) =>
  pattern.test(`${tagOf(element)} ${element.getAttribute("class")} ${element.getAttribute("id")}`);

/** Without a sibling to repeat it, a card is told by its name, or by having its container to itself. */
function mayBeTheOnlyCard({ child, parts }, siblings) {
  const container = parentOf(child);
  const isAlone = siblings.length === 1 && !fitsCss(container, "body, main, [role=main]");
  return (
    (isAlone || isNamed(child, /card|item|tile|entry|result|\w-row/i) || isNamed(container, /list|cards|items/i)) &&
    parts.every((part) => part.type === "button" || TICKED_ROLES.has(part.token.split(":")[0])) &&
    hasOwnText(child) &&
    !closest(child, (one) => LANDMARKS.has(roleOf(one)) && roleOf(one) !== "main") &&
    !allElements(child).some((one) => tagOf(one) === "h1")
  );
}

/** Finds lists that are not marked up as such: siblings that hold the same controls. */
function withRepeatsMarked(groups, { form, asksForPassword }) {
  if (groups.length < 2) return groups[0]?.parts ?? [];
  const bySignature = new Map();
  for (const group of groups) {
    const parts = flattened(group.parts);
    group.style = `${tagOf(group.child)}.${group.child.classList[0] ?? ""}`;
    group.isCard = parts.some((part) => part.key) || (!form && hasOwnText(group.child));
    const signature = tagOf(group.child) + parts.map((part) => `${part.token}=${part.key ?? ""}`);
    if (!bySignature.has(signature)) bySignature.set(signature, []);
    bySignature.get(signature).push(group);
  }
  const listedStyles = new Set();
  for (const alike of bySignature.values()) {
    const areChips = alike.length > 2 && !form && !asksForPassword;
    const rows = areChips ? alike : alike.filter((group) => group.isCard);
    if (rows.length < 2) continue;
    rows.forEach((group, position) => Object.assign(group, { listed: !form, repeat: position > 0 }));
    if (!form && /\..|-/.test(rows[0].style)) listedStyles.add(rows[0].style);
  }
  return groups.flatMap(({ parts, style, listed, repeat }) =>
    parts.map((part) => ({
      ...part,
      listed: part.listed || listed || listedStyles.has(style),
      repeat: part.repeat || repeat,
    })),
  );
}

/** Outside a form only the order of fields counts: where a toolbar or a sidebar stands is layout. */
function spelled(parts, keep, ordered) {
  const spell = (part) => part.token + (part.inner ? `(${spelled(part.inner, keep, part.ordered)})` : "");
  const kept = parts.filter(keep);
  if (ordered) return kept.map(spell).join();
  const [fields, others] = [true, false].map((wanted) => kept.filter((part) => (part.type === "field") === wanted));
  return [...fields.map(spell), ...others.map(spell).sort()].join();
}

function structureOf(target) {
  const passwords = allElements().filter((element) => isPassword(element) && isVisible(element));
  const anchors = new Set();
  for (const element of [...passwords, target]) closest(element, (ancestor) => !anchors.add(ancestor));
  const parts = document.body ? partsOf(document.body, { asksForPassword: passwords.length > 0 }, anchors) : [];
  const once = (all) => all.filter((part) => !part.repeat).flatMap((part) => [part, ...once(part.inner ?? [])]);
  const ofType = (type) => once(parts).filter((part) => part.type === type).map((part) => part.token);
  const fields = ofType("field");
  const isFixed = (part) => !part.repeat && !part.listed;
  const cards = [...new Set(flattened(parts).filter(isFixed).flatMap((part) => part.cards ?? []))].slice(0, MOST_CARDS);
  return {
    variants: [() => true, (part) => !part.repeat, isFixed].map((keep) => spelled(parts, keep, false)),
    less_a_card: cards.map((card) => spelled(parts, (part) => isFixed(part) && !part.cards?.includes(card), false)),
    fields,
    buttons: ofType("button").length,
    links: ofType("link").length,
    landmarks: ofType("landmark").length,
  };
}

/** For one look: many elements ask about the same large parts of the page. */
const memory = new Map();
const remembered = (work) => (element) => {
  if (!memory.has(work)) memory.set(work, new Map());
  if (!memory.get(work).has(element)) memory.get(work).set(element, work(element));
  return memory.get(work).get(element);
};

const hasField = remembered((element) => isField(element) || elementsIn(element).some(hasField));
const hasButton = remembered((element) => isButton(element) || elementsIn(element).some(hasButton));
const hasFieldAndButton = (element) => hasField(element) && hasButton(element);

/** An element's form or, without one, the smallest part of the page around it that has a field and a button. */
const scopeOf = (element) =>
  element.form ?? closest(element, isForm) ?? closest(element, hasFieldAndButton) ?? document.documentElement;

/** A scope that is no form has no part in the forms inside it. */
const controlsIn = remembered((scope) => {
  const attached = scope instanceof HTMLFormElement ? getter(HTMLFormElement, "elements")(scope) : [];
  const controls = [...new Set([...allElements(scope), ...attached])].filter((one) => isControl(one) && isVisible(one));
  return isForm(scope) ? controls : controls.filter((one) => !closest(one, isForm));
});
const membersWith = (element) => controlsIn(scopeOf(element));
const kindAmongPeers = remembered(kindOf);
const buttonsIn = remembered((scope) => controlsIn(scope).filter(isButton));

function placeOf(element) {
  const [scope, members] = [scopeOf(element), membersWith(element)];
  const buttons = buttonsIn(scope);
  const submits = buttons.filter((button) => button.type === "submit" || button.type === "image");
  const submitters = submits.length ? submits : buttons;
  const isSubmit = submitters.includes(element);
  const peers = isSubmit ? submitters : members.filter((one) => kindAmongPeers(one) === kindOf(element));
  const region = closest(scope, (one) => LANDMARKS.has(roleOf(one)) && !["form", "main"].includes(roleOf(one)));
  const position = peers.indexOf(element) + 1;
  const facts = [region && roleOf(region), members.some(isPassword), kindOf(element), isSubmit, position, peers.length];
  return { place: facts.join(), position, members, isOnlySubmit: isSubmit && peers.length === 1 };
}
