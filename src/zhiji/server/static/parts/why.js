// What was behind a reply.

import { api, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { joined, moodName } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { openDialog } from "./dialog.js";
import { hint, section } from "./widgets.js";

function focusLines(focus) {
  if (!focus) return hint(t.why.noFocus);
  return [h("p", joined(focus.primary_focus, focus.secondary_focus)), focus.why_now && hint(focus.why_now)];
}

function memoriesUsed(parts) {
  const used = parts.filter((part) => part.section in t.why.sections);
  if (!used.length) return hint(t.why.noMemories);
  return h("ul.lines", used.map((part) => h("li", h("small", t.why.sections[part.section]), part.text)));
}

export function explain({ mood, focus, parts, text }) {
  openDialog(
    t.why.heading,
    section(t.why.mood, h("p", joined(moodName(mood), mood.cause && t.quoted(mood.cause)))),
    section(t.why.focus, focusLines(focus)),
    section(t.why.memories, memoriesUsed(parts)),
    h("details", h("summary", t.why.brief), hint(t.why.briefLead), h("pre.brief", text)),
  );
}

export async function explainMessage(id) {
  try {
    explain(await api.get(path`/messages/${id}/brief`));
  } catch (error) {
    if (error.code !== "not_found") throw error;
    const isCheckIn = (await api.all("/checkins/history")).some((checkIn) => checkIn.id === id);
    openDialog(t.why.heading, h("p", isCheckIn ? t.why.checkIn : t.why.gone));
  }
}
