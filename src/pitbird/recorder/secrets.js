// Which fields hold a password or a one-time code. What is typed into those stays in the page.

const PASSWORD_HINT =
  /pass.?(word|phrase|wort)|passwd|\bpwd?\b|\bpin\b|secret|api.?key|\btoken\b|mot de passe|contraseña/i;
const SPARE_CODE_HINT = /(recovery|backup|scratch).?code/i;
const CODE_HINT =
  /one.?time|\b[th]?otp\b|\b(2fa|mfa)\b|two.?(factor|step)|(verification|authentication|authenticator|\d.digit).?code/i;

const passwordFields = new Set();

function hintsOf(field) {
  const attributes = ["autocomplete", "name", "id"].map((attribute) => field.getAttribute(attribute) ?? "");
  return [...attributes, nameOf(field)].join(" ").replace(/(?<=[a-z])(?=[A-Z])|_/g, " ");
}

const fieldsAround = (field) => allElements(scopeOf(field)).filter((one) => isTypable(one) && isVisible(one));
const isMasked = (field) => isPassword(field) || getComputedStyle(field).webkitTextSecurity !== "none";

/** The row of one-character boxes that a field is part of, if it is. */
function boxesAround(field) {
  const boxes = field.maxLength === 1 ? fieldsAround(field).filter((one) => one.maxLength === 1) : [];
  return boxes.length >= 4 ? boxes : [];
}

function isCodeField(field) {
  const hints = hintsOf(field);
  if (SPARE_CODE_HINT.test(hints) || field.matches("textarea, [autocomplete$=-password][type=password]")) return false;
  if (CODE_HINT.test(hints) || boxesAround(field).length >= 6) return true;
  const isJustCode = /^(enter )?(the |your )?(pass|security )?code$/.test(plain(nameOf(field)));
  return isJustCode && !isPassword(field) && fieldsAround(field).length === 1;
}

/** Called before each action, since the action may be "show password". */
function notePasswordFields() {
  for (const element of allElements()) if (isPassword(element)) passwordFields.add(element);
}

/** "Show password" changes the field's type, or puts another field in its place. */
function standsFor(field, password) {
  const shares = (read) => Boolean(read(field)) && read(field) === read(password);
  const isTwin = [nameOf, (one) => one.name, (one) => one.id, (one) => one.placeholder].some(shares);
  return field === password || (!isVisible(password) && (isTwin || shares(valueOf)));
}

function isPasswordField(field) {
  if (!isTypable(field)) return false;
  if (isMasked(field) || [...passwordFields].some((password) => standsFor(field, password))) passwordFields.add(field);
  return passwordFields.has(field) || /-password/.test(field.autocomplete);
}

/** A key or a token is kept out of the file too, but typing one does not make a login. */
function secretKind(field) {
  if (isCodeField(field)) return "code";
  if (isPasswordField(field)) return "password";
  const hints = hintsOf(field);
  const isAboutOne = /\b(name|username|e-?mail|hint|description|search|note)\b/i.test(`${hints} ${field.type}`);
  return !isAboutOne && (PASSWORD_HINT.test(hints) || SPARE_CODE_HINT.test(hints)) ? "secret" : null;
}

const isSecretField = (element) => isTypable(element) && secretKind(element) !== null;

/** Its length and CRC-32: enough to know a password again in an address or on a later page. */
function fingerprintOf(text) {
  let sum = ~0;
  for (const byte of new TextEncoder().encode(text)) {
    sum ^= byte;
    for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
  }
  return [[...text].length, ~sum >>> 0];
}
