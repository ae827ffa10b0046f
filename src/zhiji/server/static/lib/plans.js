// Plans in words.

import { capitalised, date, joined, localDate, ownDayAndTime, subjectName } from "./format.js";
import { locale, t } from "./i18n.js";

const WEEKDAYS = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"];

export const isToCome = ({ state }) => ["upcoming", "moved"].includes(state);

/** The year 2024 began on a Monday. */
const weekdayName = (code) =>
  new Date(2024, 0, 1 + WEEKDAYS.indexOf(code)).toLocaleString(locale, { weekday: "short" });

/** `rule` is iCalendar's. Its day of the month goes unsaid, since the next date stands beside it. */
function repetition(rule) {
  const { FREQ, INTERVAL = 1, BYDAY } = Object.fromEntries(rule.split(";").map((part) => part.split("=")));
  const days = BYDAY && new Intl.ListFormat(locale, { style: "narrow" }).format(BYDAY.split(",").map(weekdayName));
  return joined(t.plans.every(Number(INTERVAL), t.plans.units[FREQ]), days);
}

export function planTime({ kind, on, starts, repeats }) {
  const when = starts ? ownDayAndTime(starts) : on && date(localDate(on));
  return joined(when ?? (kind === "reminder" && t.plans.noTime), repeats && repetition(repeats));
}

export const planName = (plan) => joined(plan.person_id && subjectName(plan.subject), capitalised(plan.text));

export function planState({ state, moved_from }) {
  return state === "moved" && moved_from ? t.plans.movedFrom(date(localDate(moved_from))) : t.plans.states[state];
}
