// What was behind a reply.

import { api, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { factLine, joined, localDate, moodName, relativeDay } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { openDialog } from "./dialog.js";
import { hint, section } from "./widgets.js";

const DATED_QUOTE = /^(\d{4}-\d\d-\d\d)[^"“]*["“](.*)["”]$/s;

function focusLines(focus) {
  if (!focus) return hint(t.why.noFocus);
  return [h("p", joined(focus.primary_focus, focus.secondary_focus)), focus.why_now && hint(focus.why_now)];
}

/** A brief's lines are worded for a model, so each is shown as the fact or the message that it stands for. */
async function memoryLine({ section, ref, text }) {
  const line = (at, words) => h("li", h("small", joined(t.why.sections[section], at && relativeDay(at))), words);
  if (section === "episode") {
    const [, day, words] = text.match(DATED_QUOTE) ?? [];
    return day ? line(localDate(day), t.quoted(words)) : line(null, text);
  }
  const { fact } = await api.get(path`/memory/facts/${ref}`).catch(() => ({})); // It may have been removed since.
  return fact ? line(fact.said_at, factLine(fact)) : line(null, text);
}

export async function explain({ mood, focus, parts, text }) {
  const used = await Promise.all(parts.filter((part) => part.section in t.why.sections).map(memoryLine));
  openDialog(
    t.why.heading,
    section(t.why.mood, h("p", joined(moodName(mood), mood.cause && t.quoted(mood.cause)))),
    section(t.why.focus, focusLines(focus)),
    section(t.why.memories, used.length ? h("ul.lines", used) : hint(t.why.noMemories)),
    h("details", h("summary", t.why.brief), hint(t.why.briefLead), h("pre.brief", text)),
  );
}

export async function explainMessage(id) {
  try {
    await explain(await api.get(path`/messages/${id}/brief`));
  } catch (error) {
    if (error.code !== "not_found") throw error;
    const isCheckIn = (await api.all("/checkins/history")).some((checkIn) => checkIn.id === id);
    openDialog(t.why.heading, h("p", isCheckIn ? t.why.checkIn : t.why.gone));
  }
}
