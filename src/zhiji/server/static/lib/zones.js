// Time zones by name. An id is English, so another language gets what the browser calls the zone.

import { language, locale } from "./i18n.js";

const STYLES = ["shortGeneric", "longGeneric", "longOffset"];

const names = new Map(); // Naming them all takes a noticeable moment.

function nameIn(timeZone, timeZoneName) {
  const parts = new Intl.DateTimeFormat(locale, { timeZone, timeZoneName }).formatToParts();
  return parts.find(({ type }) => type === "timeZoneName").value;
}

/** By its place if the browser can translate that, else by its standard time, else by its offset. */
export function zoneName(zone) {
  if (language === "en" || !zone.includes("/")) return zone.replaceAll("_", " ");
  const entry = `${locale} ${zone}`;
  for (const style of STYLES) {
    if (names.has(entry)) break;
    const name = nameIn(zone, style);
    if (style === STYLES.at(-1) || !/[A-Za-z]/.test(name)) names.set(entry, name);
  }
  return names.get(entry);
}

/** Pairs of id and name. Of zones that share a name, only one is offered. */
export function zoneOptions(chosen) {
  const byName = Map.groupBy([chosen, ...Intl.supportedValuesOf("timeZone")], zoneName);
  return [...byName.keys()].sort(new Intl.Collator(locale).compare).map((name) => [byName.get(name)[0], name]);
}
