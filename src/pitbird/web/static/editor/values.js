// A slot is a place in the definition: `get()`, `set(value)` and `path()`. A control writes only its own slot, and
// only when it is edited, so whatever the form does not show stays as it is.

// 1.0 and 9007199254740993 would not survive as JavaScript's numbers.
export const exactly = (_, value, { source }) => (typeof value === "number" && String(value) !== source ? JSON.rawJSON(source) : value);
export const isMap = (value) => !!value && typeof value === "object" && !Array.isArray(value) && !JSON.isRawJSON(value);
export const asText = (value) => (value === undefined ? "" : typeof value === "string" ? value : JSON.stringify(value));
export const without = (map, keys) => Object.fromEntries(Object.entries(map ?? {}).filter(([key]) => !keys.includes(key)));
export const unlessEmpty = (value) => (Object.keys(value).length ? value : undefined);

export const at = (slot, key) => !key ? slot : {
  get: () => slot.get()?.[key],
  set: (value) => slot.set(value === undefined ? unlessEmpty(without(slot.get(), [key])) : { ...slot.get(), [key]: value }),
  path: () => [...slot.path(), key],
};

// Emptied, it holds `empty` and does not vanish.
export const kept = (slot, empty) => ({ ...slot, set: (value) => slot.set(value === undefined ? empty : value) });

export function splitPort(text) {
  const [, host, port] = /^(\[.*\]|[^:/]*):([^:/]*)$/.exec(text.replace(/^(tcp|tls):\/\//, "")) ?? [];
  return host === undefined ? { host: text } : { host, port };
}

export const joinPort = ({ host = "", port } = {}) => (port === undefined ? host : `${/^[^[].*:|^:/.test(host) ? `[${host}]` : host}:${port}`);

// A map that may be written as a bare text, which then stands for `key`.
export const spelledOut = (slot, key) => !key ? slot : {
  ...slot,
  get: () => (typeof slot.get() !== "string" ? slot.get() : key === "host" ? splitPort(slot.get()) : { [key]: slot.get() }),
  set: (map) => slot.set(map && Object.keys(map).join() === key && typeof map[key] === "string" ? map[key] : map),
};

// What is not JSON is a text, so `ok` needs no quotes and `"200"` does.
export function readTyped(text) {
  try {
    return JSON.parse(text, exactly);
  } catch {
    return text;
  }
}

export const showTyped = (value) => (typeof value === "string" && readTyped(value) === value ? value : JSON.stringify(value));

const isFlat = (items) => !items.some((item) => isMap(item) || Array.isArray(item));

export function readList(text, isTyped) {
  const whole = readTyped(`[${text}]`);
  if (Array.isArray(whole) && (isTyped || !isFlat(whole))) return whole;
  const items = text.match(/\s*"(?:[^"\\]|\\.)*"\s*(?=,|$)|[^,]+/g)?.map((item) => item.trim()).filter(Boolean) ?? [];
  return items.map((item) => (isTyped || item.startsWith('"') ? readTyped(item) : item));
}

export function showList(items, isTyped) {
  const isPlain = (item) => typeof item === "string" && /^[^\s",]([^",\n\r]*[^\s",])?$/.test(item);
  const isBare = (item) => isFlat(items) && isPlain(item) && (!isTyped || readTyped(item) === item);
  return items.map((item) => (isBare(item) ? item : JSON.stringify(item))).join(", ");
}
