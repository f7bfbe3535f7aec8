// Expectations as rows: a subject, perhaps its name, a matcher and a value.
import { box, element, group, labelled, located, rowList, select, textBox } from "./elements.js";
import { asText, isMap, readList, readTyped, showList, showTyped, unlessEmpty, without } from "./values.js";

const NUMERIC = ["lt", "le", "gt", "ge", "length"], PATTERNS = ["matches", "not_matches", "all_match"];
const PRESENCE = ["exists", "optional"], CHOSEN_FROM_A_LIST = ["status", "rcode", "http_version"];

function matchersIn(given, subject, bare = "equals") {
  if (isMap(given)) return Object.entries(given);
  if (Array.isArray(given) && given.some(isMap)) return given.flatMap(Object.entries);
  return [[CHOSEN_FROM_A_LIST.includes(subject) && Array.isArray(given) ? "one_of" : bare, given]];
}

const rulesIn = (expect, subjects) => Object.entries(expect ?? {}).filter(([subject]) => subject in subjects).flatMap(([subject, given]) =>
  (subjects[subject].named ? Object.entries(given) : [["", given]]).flatMap(([name, one]) =>
    matchersIn(one, subject, subjects[subject].bare).map(([matcher, operand]) => ({ subject, name, matcher, operand }))));

function written(rules, subjects) {
  const each = (some, key, write) => Object.fromEntries([...Map.groupBy(some, (rule) => rule[key])].map(([name, alike]) => [name, write(alike, name)]));
  const matchers = (alike) => alike.map(({ matcher, operand }) => ({ [matcher]: operand }));
  const shortest = (alike) => (alike.length > 1 ? matchers(alike) : matchers(alike)[0]);
  return each(rules, "subject", (alike, subject) => (subjects[subject].named ? each(alike, "name", shortest) : shortest(alike)));
}

function spelling({ matcher }, { typed, lists }) {
  if (matcher === "one_of") return { read: (text) => readList(text, typed), show: (items) => showList(items, typed) };
  const isTyped = NUMERIC.includes(matcher) || (typed && !PATTERNS.includes(matcher));
  const read = (text) => (lists && matcher.endsWith("equals") && Array.isArray(readTyped(text)) ? readTyped(text) : text);
  return isTyped ? { read: readTyped, show: showTyped } : { read, show: asText };
}

export function expectations({ subjects, hint }, slot, { matchers }) {
  const keys = Object.keys(subjects), ruleFor = (subject) => ({ subject, name: "", matcher: subjects[subject].matchers[0], operand: "" });

  function draw(rule, changed) {
    const line = box("line");
    const path = () => [...slot.path(), rule.subject, ...(subjects[rule.subject].named ? [rule.name] : []), rule.matcher];
    const change = (changes) => (Object.assign(rule, changes), changed());
    const redraw = (changes, position) => (change(changes), fill(), line.querySelectorAll("select")[position].focus());

    function fill() {
      const subject = subjects[rule.subject], { read, show } = spelling(rule, subject), [nameLabel, nameExample] = subject.named ?? [];
      const isPresence = PRESENCE.includes(rule.matcher), text = isPresence ? "" : show(rule.operand);
      const value = isPresence
        ? select([[true, "yes"], [false, "no"]], rule.operand, (operand) => change({ operand }))
        : textBox(text, (typed) => change({ operand: read(typed) }), { placeholder: rule.matcher === "one_of" ? "With commas between" : subject.example });
      const rematch = (matcher) => redraw({ matcher, operand: PRESENCE.includes(matcher) || spelling({ matcher }, subject).read(isPresence ? "" : value.value) }, 1);
      line.replaceChildren(...[
        labelled({ label: "Expect" }, select(keys.map((key) => [key, subjects[key].label]), rule.subject, (key) => redraw(ruleFor(key), 0))),
        nameLabel && labelled({ label: nameLabel }, textBox(rule.name, (name) => change({ name }), { placeholder: nameExample })),
        labelled({ label: "Matcher" }, select(subject.matchers.map((name) => [name, matchers[name]]), rule.matcher, rematch)),
        labelled({ label: "Value" }, value),
      ].filter(Boolean));
    }

    fill();
    return located(line, path);
  }

  const write = (rules) => slot.set(unlessEmpty({ ...without(slot.get(), keys), ...written(rules, subjects) }));
  const rows = rowList({ noun: "expectation", items: rulesIn(slot.get(), subjects), fresh: () => ruleFor(keys[0]), draw, write });
  return group(null, ...rows, hint && element("small", {}, hint));
}
