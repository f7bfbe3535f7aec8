// The targets that name an element, the most readable first. Each is tried with the finder that runs flows.

const LONGEST_NAME = 80;
const EVERY_MATCH = 100000;
const GENERATED = /\d|^(css|sc|jsx?|mui|radix|ember|react|headlessui|svelte|ng|mat|cdk|rc|ext|yui)[-_]/i;

/** Errs on the side of no: a target that is merely less neat still works tomorrow. */
function looksHandwritten(text) {
  const parts = text.replace(/(?<=[a-z]{3})(?=[A-Z][a-z]{2})/g, "-").split(/[-_.[\]]+/).filter(Boolean);
  const isWord = (part) =>
    /^(btn|[A-Z]?[a-z]{1,15})$/.test(part) && /btn|[aeiouy]/i.test(part) && !/[^aeiouy]{5}|q[^u]/i.test(part);
  return parts.length > 0 && !GENERATED.test(text) && parts.every(isWord);
}

const withoutMarks = (text) => text.replace(/^[\s*]+|[\s*:]+$/g, "");
const isReadable = (text) => text !== "" && text.length <= LONGEST_NAME;
const testIdOf = (element) => TEST_IDS.map((attribute) => element.getAttribute(attribute)).find(Boolean) ?? "";

function readableTargets(element) {
  const [role, name, testId] = [roleOf(element), withoutMarks(nameOf(element)), testIdOf(element)];
  const labels = isField(element) ? labelsOf(element).map(withoutMarks) : [];
  const text = isField(element) ? "" : tidy(textOf(element));
  const uncounted = name.match(/^(\D{3,}?) *\(\d+\)$/)?.[1];
  const targets = [
    ...labels.filter(isReadable).map((label) => ({ label })),
    role && isReadable(name) && { role, name },
    testId && !/\d{3}|\d[a-f]+\d/i.test(testId) && { test_id: testId },
    !role && labelsOf(element).filter(isReadable).map((label) => ({ label }))[0],
    isReadable(text) && { text },
  ].filter(Boolean);
  // "Inbox (3)" will have another number tomorrow.
  return role && uncounted ? [{ role, name: uncounted, exact: false }, ...targets] : targets;
}

/** Classes are never used: too many are generated, or say what state an element is in. */
function selectorsOf(element) {
  const tag = CSS.escape(tagOf(element));
  const having = (attribute, isSteady = looksHandwritten) => {
    const value = element.getAttribute(attribute);
    return value && isSteady(value) ? `[${attribute}=${/^[a-z][\w-]*$/i.test(value) ? value : `'${value}'`}]` : "";
  };
  const id = element.getAttribute("id") ?? "";
  const selectors = [
    having("name") && tag + having("name") + (element.matches("[type=radio], [type=checkbox]") ? having("value") : ""),
    looksHandwritten(id) && `#${CSS.escape(id)}`,
    having("href", (href) => /^[a-z/_.-]+$/i.test(href)) && tag + having("href", Boolean),
    !isSecretField(element) && having("type") && tag + having("type"),
  ];
  return selectors.filter(Boolean).map((css) => ({ css }));
}

const everyMatch = (target, action) => matchesOf({ target: { ...target, nth: EVERY_MATCH }, action });

/** An empty list if a flow cannot reach the element at all. */
function targetsOf(element, action) {
  const among = (target) => everyMatch(target, action);
  const isOnly = (found) => found.length === 1 && found[0] === element;
  const [readable, selectors] = [readableTargets(element), selectorsOf(element)];
  const targets = [
    ...readable.filter((target) => isOnly(among(target))),
    ...readable.filter((target) => isOnly(matchesOf({ target, action }))),
    ...selectors.filter((target) => isOnly(among(target))),
  ];
  if (targets.length) return targets;
  const role = roleOf(element);
  const exact = readable.filter((target) => target.exact !== false);
  const counted = [...exact, role && { role }, { css: CSS.escape(tagOf(element)) }];
  return counted.filter(Boolean).flatMap((target) => {
    const found = among(target);
    return isOnly(found) ? [target] : found.includes(element) ? [{ ...target, nth: found.indexOf(element) + 1 }] : [];
  });
}
