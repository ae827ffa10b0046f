// Turns the API's values into words.

import { language, locale, t } from "./i18n.js";
import { DEFAULT_SPACE } from "./space.js";
import { state } from "./state.js";
import { zoneName } from "./zones.js";

export const DAY = 86_400_000;

const formatted = (at, options) => new Date(at).toLocaleString(locale, options);

export const number = (value) => value.toLocaleString(locale, { maximumFractionDigits: 1 });
export const percent = (share) => share.toLocaleString(locale, { style: "percent" });
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const joined = (...parts) => parts.filter(Boolean).join(" · ");
const midnight = (at) => new Date(at).setHours(0, 0, 0, 0);

/** A date without a time is that day here, whereas `Date` would read it as UTC. */
export const localDate = (day) => new Date(`${day}T00:00`);

export function date(at) {
  const isThisYear = new Date(at).getFullYear() === new Date().getFullYear();
  return formatted(at, { year: isThisYear ? undefined : "numeric", month: "short", day: "numeric" });
}

export function relativeDay(at) {
  const days = Math.round((midnight(at) - midnight(Date.now())) / DAY);
  if (Math.abs(days) > 6) return date(at);
  return new Intl.RelativeTimeFormat(locale, { numeric: "auto" }).format(days, "day");
}

export const dayAndTime = (at) => joined(capitalised(relativeDay(at)), formatted(at, { timeStyle: "short" }));

/** By the person's own clock, which this browser's need not be. The server writes an offset as "UTC+08:00". */
export function ownDayAndTime(at) {
  const timeZone = state.me.standing.timezone?.replace(/^UTC(?=[+-])/, "");
  return formatted(at, { dateStyle: "medium", timeStyle: "short", timeZone });
}

export function preferenceValue(name, value) {
  if (!value) return t.preferences.unset;
  return name === "language"
    ? new Intl.DisplayNames(locale, { type: "language" }).of(value)
    : t.preferences[name][value];
}

/** A packaged topic has a name in each language. Any other is in the person's own words. */
export function topicName(topic) {
  const label = Object.values(state.labels.topics).find((names) => Object.values(names).includes(topic));
  return capitalised(label?.[language] ?? topic);
}

export function birthday(value) {
  const [matched, lunar, year, month, day] = value.match(/^(lunar )?(?:(\d{4})-)?(\d\d)-(\d\d)$/) ?? [];
  if (!matched) return value;
  if (lunar) return t.people.lunar(Number(month), Number(day), year);
  const leapYear = 2000;
  return formatted(new Date(year ?? leapYear, month - 1, day), {
    year: year && "numeric",
    month: "long",
    day: "numeric",
  });
}

const labelled = (labels, name) => capitalised(labels[name]?.[language] ?? name.replaceAll("_", " "));

export const attributeName = (name) => labelled(state.labels.attributes, name);
export const relationshipName = (name) => labelled(state.labels.relationships, name);
export const spaceName = (name) => (name === DEFAULT_SPACE ? t.spaces.default : capitalised(name));
export const personName = (person) => person.name ?? relationshipName(person.relationship);

export const subjectName = (subject) =>
  Object.hasOwn(state.labels.relationships, subject) ? relationshipName(subject) : subject;

/** Pairs of value and label, starting with `own`, which need not be a listed one. */
export const relationshipOptions = (own) =>
  [...new Set([own ?? "", "", ...Object.keys(state.labels.relationships)])].map((name) => [
    name,
    relationshipName(name),
  ]);

export const factLabel = ({ subject, attribute, person_id }) =>
  joined(person_id && subjectName(subject), attributeName(attribute));

export function factValue({ attribute, value }) {
  if (attribute === "birthday") return birthday(value);
  if (attribute === "relationship") return relationshipName(value);
  if (attribute === "timezone") return zoneName(value);
  return Object.hasOwn(t.values, value) ? t.values[value] : value;
}

export const amount = ({ facts, messages }) => t.counts.both(t.counts.facts(facts), t.counts.messages(messages));

export const factLine = (fact) => `${factLabel(fact)}${t.colon}${factValue(fact)}`;

export function moodName({ label, strain }) {
  const feelings = label === "neutral" && strain.length ? strain : [label, ...strain];
  return joined(...feelings.map((feeling) => t.feelings[feeling]));
}
