// What a message did besides teaching facts: the controls that it ran, and the reply preferences that it changed.

import { t } from "./i18n.js";
import { state } from "./state.js";

export const hasErased = ({ control }) => ["forgot", "erased"].includes(control?.name) || control?.done.all > 0;

/** `before` holds the reply preferences as they were until this message. */
export function notesOn({ controls, preferences, message_id: isStored }, before) {
  const names = isStored ? Object.keys({ ...before, ...preferences }) : [];
  const wasLearning = state.me.standing.learning;
  return [
    ...controls.filter(({ name }) => name in t.spoken).map((control) => ({ control, wasLearning })),
    ...names
      .filter((name) => preferences[name] !== before[name])
      .map((name) => ({ preference: name, value: preferences[name], before: before[name] ?? null })),
  ];
}
