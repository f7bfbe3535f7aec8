// Roles, accessible names and visibility, and `find`, which turns a flow's target into elements of this document.

const TAG_ROLES = {
  article: "article", aside: "complementary", blockquote: "blockquote", button: "button", caption: "caption",
  code: "code", details: "group", dialog: "dialog", fieldset: "group", figure: "figure", form: "form", h1: "heading",
  h2: "heading", h3: "heading", h4: "heading", h5: "heading", h6: "heading", hr: "separator", img: "img",
  li: "listitem", main: "main", menu: "list", meter: "meter", nav: "navigation", ol: "list", option: "option",
  output: "status", p: "paragraph", progress: "progressbar", search: "search", summary: "button", table: "table",
  tbody: "rowgroup", td: "cell", textarea: "textbox", thead: "rowgroup", time: "time", tr: "row", ul: "list",
};
const INPUT_ROLES = {
  button: "button", checkbox: "checkbox", file: "button", hidden: "", image: "button", number: "spinbutton",
  radio: "radio", range: "slider", reset: "button", search: "searchbox", submit: "button",
};
const words = (text) => new Set(text.split(" "));
const TYPED_ROLES = words("textbox searchbox spinbutton combobox slider");
const TICKED_ROLES = words("checkbox radio switch menuitemcheckbox menuitemradio");
const PRESSED_ROLES = words("button link menuitem tab option treeitem");
const NAMED_BY_CONTENT = words("heading cell gridcell columnheader rowheader row tooltip listitem alert status");
const WITHOUT_TEXT = words("script style noscript template head textarea select");
const TEST_IDS = ["data-testid", "data-test-id", "data-test", "data-cy", "data-qa"];

// A form's fields shadow its properties: <input name="children"> would replace form.children.
const getter = (type, name) => {
  const get = Object.getOwnPropertyDescriptor(type.prototype, name).get;
  return (node) => get.call(node);
};
const fitsCss = (element, selector) => Element.prototype.matches.call(element, selector);
const tagOf = getter(Element, "localName");
const firstChildOf = getter(Node, "firstChild");
const nextSiblingOf = getter(Node, "nextSibling");
const parentNodeOf = getter(Node, "parentNode");

/** Children as they are rendered: through open shadow roots and slots. */
function childrenOf(element) {
  const children = tagOf(element) === "slot" ? element.assignedNodes() : [];
  if (children.length) return children;
  // Several times as fast as spreading childNodes.
  for (let node = firstChildOf(element.shadowRoot ?? element); node; node = nextSiblingOf(node)) children.push(node);
  return children;
}

const elementsIn = (element) => childrenOf(element).filter((child) => child instanceof Element);

function parentOf(node) {
  const parent = node.assignedSlot ?? parentNodeOf(node);
  return parent instanceof ShadowRoot ? parent.host : parent instanceof Element ? parent : null;
}

/** The element itself, or its nearest rendered ancestor, that passes the test. */
function closest(element, test) {
  while (element && !test(element)) element = parentOf(element);
  return element;
}

const isInside = (element, ancestor) => Boolean(closest(element, (one) => one === ancestor));

function allElements(root = document.documentElement, found = []) {
  if (!root) return found;
  found.push(root);
  for (const child of elementsIn(root)) allElements(child, found);
  return found;
}

function roleOf(element) {
  const given = element.getAttribute("role")?.trim().toLowerCase().split(/\s+/)[0];
  if (given) return ["none", "presentation", "generic"].includes(given) ? "" : given;
  const tag = tagOf(element);
  if (tag === "input") return element.list ? "combobox" : (INPUT_ROLES[element.type] ?? "textbox");
  if (tag === "a" || tag === "area") return element.hasAttribute("href") ? "link" : "";
  if (tag === "select") return element.multiple || element.size > 1 ? "listbox" : "combobox";
  if (tag === "th") return element.scope === "row" ? "rowheader" : "columnheader";
  if (tag === "section") return fitsCss(element, "[aria-label], [aria-labelledby]") ? "region" : "";
  if (tag === "header" || tag === "footer") {
    const inSection = closest(element, (one) => fitsCss(one, "article, aside, main, nav, section, form, dialog"));
    return inSection ? "" : tag === "header" ? "banner" : "contentinfo";
  }
  if (["", "true"].includes(element.getAttribute("contenteditable"))) return "textbox";
  return Object.hasOwn(TAG_ROLES, tag) ? TAG_ROLES[tag] : "";
}

function isField(element) {
  const role = roleOf(element);
  return TYPED_ROLES.has(role) || TICKED_ROLES.has(role) || fitsCss(element, "select, input[type=file]");
}

const isControl = (element) => isField(element) || PRESSED_ROLES.has(roleOf(element));
const isTypable = (element) =>
  element.isContentEditable || (fitsCss(element, "input, textarea") && TYPED_ROLES.has(roleOf(element)));

/** The text that a person reads in a node. For a name, images and labelled parts speak too. */
function textOf(node, forName = false, known = null) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (known?.has(node)) return known.get(node);
  if (!(node instanceof Element) || WITHOUT_TEXT.has(tagOf(node))) return "";
  const { display, visibility } = getComputedStyle(node);
  if (display === "none" || visibility !== "visible") return "";
  if (fitsCss(node, "input[type=submit], input[type=button], input[type=reset]")) return ` ${node.value} `;
  if (forName) {
    if (node.ariaHidden === "true" || tagOf(node) === "input") return "";
    const spoken = node.getAttribute("aria-label") || node.getAttribute("alt");
    if (spoken) return ` ${spoken} `;
  }
  const content = contentOf(node, forName, known);
  const text = (display === "inline" || display === "contents") && tagOf(node) !== "br" ? content : ` ${content} `;
  known?.set(node, text);
  return text;
}

const contentOf = (element, ...how) => childrenOf(element).map((child) => textOf(child, ...how)).join("");
const tidy = (text) => text.replace(/[\u00ad\u200b-\u200f]/g, "").replace(/\s+/g, " ").trim();

/** A label's text without that of the buttons in it, such as "Show". */
function labelText(label) {
  const isButton = (child) => child instanceof Element && roleOf(child) === "button";
  return childrenOf(label).filter((child) => !isButton(child)).map((child) => textOf(child, true)).join("");
}

/** Asking for `labels` searches the whole document, for each button of a long table. Most can have none. */
const labelElementsOf = (element) =>
  element.hasAttribute("id") || fitsCss(element, "label *") ? [...(element.labels ?? [])] : [];

function labelsOf(element) {
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const parts = ids.map((id) => element.getRootNode().getElementById(id)).filter(Boolean);
  const labelledBy = parts.map((part) => contentOf(part, true).trim() || part.textContent).join(" ");
  const own = [labelledBy, element.getAttribute("aria-label") ?? "", ...labelElementsOf(element).map(labelText)];
  const labels = own.map(tidy).filter(Boolean);
  const placeholder = isField(element) && tidy(element.getAttribute("placeholder") ?? "");
  return labels.length || !placeholder ? labels : [placeholder];
}

function nameOf(element) {
  const [label] = labelsOf(element);
  if (label) return label;
  const role = roleOf(element);
  let name = element.getAttribute("alt") ?? "";
  if (tagOf(element) === "input") {
    if (role === "button" && element.type !== "file") name ||= element.value || element.type;
  } else if (PRESSED_ROLES.has(role) || TICKED_ROLES.has(role) || NAMED_BY_CONTENT.has(role)) {
    name = contentOf(element, true);
  } else if (fitsCss(element, "fieldset, table, figure")) {
    name = element.querySelector("legend, caption, figcaption")?.textContent ?? "";
  }
  return tidy(name) || tidy(element.getAttribute("title") ?? "");
}

const hasBox = (element) => getComputedStyle(element).display !== "contents";

function isPainted(element) {
  if (!hasBox(element)) {
    const painted = (child) => (child instanceof Element ? isPainted(child) : child.data.trim());
    return childrenOf(element).some(painted) && isPainted(closest(element, hasBox));
  }
  if (!element.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return false;
  const box = element.getBoundingClientRect();
  const isParkedOffPage = box.right + scrollX < -500 || box.bottom + scrollY < -5000 || box.left + scrollX > 9000;
  return box.width > 1 && box.height > 1 && !isParkedOffPage;
}

/** What a click on a styled checkbox lands on: the real one is often transparent, behind its label. */
function faceOf(element) {
  if (isPainted(element)) return element;
  if (!fitsCss(element, "input[type=checkbox], input[type=radio], select")) return null;
  return labelElementsOf(element).find(isPainted) ?? null;
}

const isVisible = (element) =>
  Boolean(faceOf(element)) && !closest(element, (one) => one.hasAttribute("inert") || one.ariaHidden === "true");

/** A text without what does not change its meaning: case, spacing, and marks such as "*", ":" or an arrow. */
function plain(text) {
  const spaced = tidy(text.normalize("NFKC").toLowerCase().replace(/[‘’]/g, "'"));
  // Looking behind keeps a long row of dashes from being scanned from each of them.
  const marksAtTheEnds = /^[^\p{L}\p{N}]+|(?<=[\p{L}\p{N}\p{M}])[^\p{L}\p{N}\p{M}]+$/gu;
  return spaced.replace(/\((required|optional)\)/, "").replace(marksAtTheEnds, "") || spaced;
}

function textMatcher(wanted, exact) {
  const expected = plain(wanted);
  if (exact) return (text) => plain(text) === expected;
  // Whole words, so that "valid" is not found in "invalid". Scripts without spaces have no such edges.
  const letter = "[\\p{Script=Latin}\\p{Script=Cyrillic}\\p{Script=Greek}\\p{N}]";
  const edge = `(?:(?<!${letter})|(?!${letter}))`;
  const pattern = new RegExp(edge + expected.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&") + edge, "u");
  return (text) => pattern.test(plain(text));
}

/** The innermost elements whose text matches. */
function withText(wanted, exact) {
  const [expected, matches, known] = [plain(wanted), textMatcher(wanted, exact), new Map()];
  const search = (element) => {
    const text = textOf(element, false, known);
    if (!plain(text).includes(expected)) return [];
    const inner = elementsIn(element).flatMap(search);
    return inner.length ? inner : matches(text) ? [element] : [];
  };
  return document.body ? search(document.body) : [];
}

/** The visible elements that a target names, in the order of the page. Throws a SyntaxError for bad CSS. */
function find({ role, name, label, text, test_id, css, exact = true }) {
  if (text) return withText(text, exact).filter(isVisible);
  const matches = textMatcher(name ?? label ?? "", exact);
  const test = role
    ? (element) => roleOf(element) === role && (!name || matches(nameOf(element)))
    : label
      ? (element) => labelsOf(element).some(matches)
      : test_id
        ? (element) => TEST_IDS.some((attribute) => element.getAttribute(attribute) === test_id)
        : (element) => fitsCss(element, css);
  return allElements().filter(test).filter(isVisible);
}
