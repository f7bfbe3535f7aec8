// Reports what the person does. A step is sent before the page's own handlers run, which may leave the page at once.

const LOOK_EVERY_MS = 300;
const binding = window.pitbirdRecorder;
delete window.pitbirdRecorder;
// Half an emoji, as a page's own truncation leaves it, would make the whole message unreadable.
const stringify = (message) => JSON.stringify(message, (_, value) => value?.toWellFormed?.() ?? value);
const send = (message) => binding(stringify(message)).catch(() => {});

let stepCount = 0;
let lastView = "";
let lastStep = null;
let typing = null;
let pressed = null;
let enter = null;
let stopAwaitingEffect = () => {};
let reviewLastClick = () => {};
const reported = new WeakSet();
const toggles = new WeakSet();

function reportView() {
  if (!document.body) return;
  reviewLastClick();
  const view = sights();
  if (stringify(view) !== lastView) send(view);
  lastView = stringify(view);
}

function stepOn(element, action, details = {}) {
  const targets = element ? targetsOf(element, action) : [];
  const rank = targets.length ? everyMatch(targets[0], action).indexOf(element) + 1 : 1;
  const id = `${DOCUMENT}/${++stepCount}`;
  return { type: "step", id, document: DOCUMENT, origin: INHERITED_ORIGIN, action, targets, rank, ...details };
}

function report(step) {
  send((lastStep = step));
  return step;
}

const takeBack = (step) => step && send({ type: "undo", id: step.id });

/** A password's fingerprint is sent once it is whole: one for each keystroke would spell it out. */
function finishTyping() {
  if (typing?.fingerprint) send({ ...typing.step, fingerprint: typing.fingerprint });
  typing = null;
}

function reportFill(element) {
  const kind = secretKind(element);
  const boxes = boxesAround(element);
  const field = boxes[0] ?? element;
  if (typing?.field !== field || typing.kind !== kind) {
    finishTyping();
    stopAwaitingEffect();
    reportView();
    const details = { secret: kind, form: formOf(field) };
    typing = { field, kind, step: stepOn(field, kind === "code" ? "totp" : "fill", details) };
  }
  reported.add(field);
  typedInto.add(field);
  const shown = element.isContentEditable ? element.innerText.replace(/\n$/, "") : element.value;
  const value = boxes.length ? boxes.map(valueOf).join("") : shown;
  typing.fingerprint = kind && kind !== "code" && value ? fingerprintOf(value) : null;
  report({ ...typing.step, value: kind && value ? null : value });
}

/** What a password manager fills in comes with made-up events, or with none. */
function reportAutofill(element) {
  const fields = fieldsAround(element);
  if (!fields.some(isPasswordField)) return;
  const isChanged = (field) => field.value && field.value !== field.defaultValue && !field.readOnly;
  for (const field of fields.filter(isChanged)) if (!reported.has(field) && field.maxLength !== 1) reportFill(field);
}

function beforeAction(element) {
  stopAwaitingEffect();
  notePasswordFields();
  reportAutofill(element);
  finishTyping();
  reportView();
  lastStep = null;
  reviewLastClick = () => {};
}

/** "Show password" is no part of a flow, whose password should stay covered. */
function takeBackIfItShowsPassword(step, element) {
  const fields = () => allElements().filter((one) => one.matches("input") && isVisible(one) && isPasswordField(one));
  const [count, masked] = [fields().length, fields().filter(isMasked).length];
  // A submit button may cover the password again too, and is still a step.
  const mayCover = toggles.has(element) || /\bhide\b/i.test(nameOf(element));
  reviewLastClick = () => {
    const change = count && fields().length === count ? fields().filter(isMasked).length - masked : 0;
    if (change === 0 || (change > 0 && !mayCover)) return;
    toggles.add(element);
    takeBack(step);
    reviewLastClick = () => {};
  };
}

/** A click on plain text is a step only if the page reacts to it. */
function reportIfItHasEffect(step, element) {
  const watch = new AbortController();
  const observer = new MutationObserver(() => confirmStep());
  const confirmStep = () => (stopAwaitingEffect(), report(step));
  stopAwaitingEffect = () => (observer.disconnect(), watch.abort());
  const changes = { subtree: true, childList: true, attributes: true, characterData: true };
  for (const root of [document, element.getRootNode()]) observer.observe(root, changes);
  window.navigation?.addEventListener("navigate", confirmStep, { signal: watch.signal });
}

const isNativeTick = (element) => element.matches("input[type=checkbox], input[type=radio]");
const hasPointer = (element) => Boolean(element) && getComputedStyle(element).cursor === "pointer";
const looksClickable = (element) =>
  element.hasAttribute("onclick") || (hasPointer(element) && !hasPointer(parentOf(element)));

function clickStep(element) {
  if (TICKED_ROLES.has(roleOf(element))) {
    const checked = isNativeTick(element) ? element.checked : /radio/.test(roleOf(element)) || !isTicked(element);
    if (isVisible(element)) return stepOn(element, "check", { checked });
  }
  return stepOn(controlFor(closest(element, isVisible) ?? element, "click"), "click");
}

/** Null where the click only moves the focus, or is followed by an event that says more. */
function meantBy(element) {
  const control = closest(element, (one) => isControl(one) || (tagOf(one) === "label" && one.control));
  if (!control) return closest(element, looksClickable) ?? element;
  if (tagOf(control) === "label") return isVisible(control.control) || isNativeTick(control.control) ? null : control;
  const opensAList = control.readOnly || control.matches("[role=combobox], [aria-haspopup]");
  const isPassive = isTypable(control) ? !opensAList : control.matches("select, option, input[type=file]");
  return isPassive || isNativeTick(control) || !isEnabled(control) ? null : control;
}

// Menus open, and links are followed, before the button is let go.
function onPointerDown(event, element) {
  pressed = enter = null;
  if (event.button > 1) return;
  beforeAction(element);
  const meant = meantBy(element);
  if (!meant || meant.matches("html, body")) return;
  const isCertain = isControl(meant) || looksClickable(meant);
  pressed = { element: meant, step: clickStep(meant), isCertain, box: meant.getBoundingClientRect() };
  if (isCertain) report(pressed.step);
}

function onPointerUp({ clientX: x, clientY: y }) {
  if (!pressed?.isCertain) return;
  const { box, element, step } = pressed;
  const wasDraggedOff = x < box.left - 5 || x > box.right + 5 || y < box.top - 5 || y > box.bottom + 5;
  const isUnmoved = element.isConnected && element.getBoundingClientRect().top === box.top;
  if (wasDraggedOff && isUnmoved && !element.matches("[aria-haspopup], [aria-expanded]")) takeBack(step);
  else takeBackIfItShowsPassword(step, element);
}

function onClick(event, element) {
  const isByKey = event.detail === 0 && !event.pointerType;
  if (isNativeTick(element) || (isByKey && !enter && meantBy(element) === element)) {
    if (isByKey) beforeAction(element);
    takeBackIfItShowsPassword(report(clickStep(element)), element);
  } else if (pressed && !isByKey) {
    const isImpatient = event.detail > 1 && pressed.element.matches("a[href], form button:not([type]), [type=submit]");
    if (isImpatient) takeBack(pressed.step);
    else if (!pressed.isCertain && getSelection().isCollapsed) reportIfItHasEffect(pressed.step, pressed.element);
  }
  pressed = null;
}

function isStepKey({ key, code }, element) {
  const clicksItself = element.matches("button, summary, input:is([type=submit], [type=button], [type=image])");
  if (key === "Escape") return !element.matches("select, option");
  if (key === "Enter") return !clicksItself && !element.matches("a[href], select, option, body");
  const isHomeMade = !clicksItself && !isTypable(element) && !element.matches("input, select, option, a");
  if (code === "Space") return isHomeMade && isControl(element);
  const isList = (one) => one.matches("[role=combobox], [role=listbox], [role=menu], [aria-autocomplete]");
  return (key === "ArrowDown" || key === "ArrowUp") && Boolean(closest(element, isList));
}

function onKeyDown(event, element) {
  enter = null;
  if (event.isComposing || !isStepKey(event, element)) return;
  beforeAction(element);
  const held = ["Control", "Alt", "Meta", "Shift"].filter((modifier) => event.getModifierState(modifier));
  const key = [...held, event.code === "Space" ? "Space" : event.key].join("+");
  const target = isControl(element) && isVisible(element) ? (boxesAround(element)[0] ?? element) : null;
  const step = report(stepOn(target, "press", { key }));
  // Enter in a field makes the browser click the form's button, which is not a second step.
  if (event.key === "Enter") enter = step;
}

function reportChoice(select) {
  beforeAction(select);
  const [option] = select.selectedOptions;
  const alike = [...select.options].filter((one) => plain(one.label) === plain(option.label));
  typedInto.add(select);
  report(stepOn(select, "select", { value: (alike.length === 1 && tidy(option.label)) || option.value }));
}

function onInput(event, element) {
  if (element.matches("input[type=file]")) return send({ type: "upload" });
  if (tagOf(element) === "select" && event.isTrusted && element.selectedOptions.length) return reportChoice(element);
  if (!isTypable(element)) return;
  if (!event.isTrusted) return reportAutofill(element);
  if (["insertLineBreak", "insertParagraph"].includes(event.inputType)) takeBack(enter);
  reportFill(element);
}

function onNavigate({ destination, userInitiated, navigationType, sourceElement, hashChange }) {
  finishTyping();
  const isByHand = userInitiated && (navigationType === "traverse" || (hashChange && !sourceElement));
  if (destination.sameDocument && isByHand) send({ type: "goto", url: destination.url });
  if (!destination.sameDocument && !isByHand) send({ type: "leaving", url: destination.url });
}

function listen(type, handle) {
  const listener = (event) => {
    const [element] = event.composedPath();
    if (element instanceof Element && (event.isTrusted || type === "input")) handle(event, element);
  };
  addEventListener(type, listener, true);
}

listen("pointerdown", onPointerDown);
listen("pointerup", onPointerUp);
listen("pointercancel", () => pressed?.isCertain && takeBack(pressed.step));
listen("click", onClick);
listen("keydown", onKeyDown);
listen("keyup", () => (enter = null));
listen("input", onInput);
listen("focusin", notePasswordFields);
listen("focusout", finishTyping);

// A flow answers yes to every question, so an action that the person called off must not be in it.
window.confirm = new Proxy(confirm, {
  apply(original, self, given) {
    if (Reflect.apply(original, self, given)) return true;
    if (!typing) takeBack(lastStep);
    stopAwaitingEffect();
    pressed = null;
    return false;
  },
});

// Once the window is closed it is too late to ask what it showed.
for (const type of ["DOMContentLoaded", "load", "pitbird-look"]) addEventListener(type, reportView);
(function keepLooking() {
  const began = now();
  reportView();
  setTimeout(keepLooking, Math.max(LOOK_EVERY_MS, 10 * (now() - began)));
})();

if (window === top && location.protocol.startsWith("http")) {
  window.navigation?.addEventListener("navigate", onNavigate);
  const isRevisit = ["reload", "back_forward"].includes(performance.getEntriesByType("navigation")[0]?.type);
  send({ type: "arrival", url: location.href, has_referrer: document.referrer !== "", is_revisit: isRevisit });
}
