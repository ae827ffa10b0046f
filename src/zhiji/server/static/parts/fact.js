// One fact: where it came from, and the ways to change it.

import { api, path } from "../lib/api.js";
import { afterErasure } from "../lib/conversation.js";
import { h } from "../lib/dom.js";
import { date, dayAndTime, factLabel, factValue, joined, localDate, percent } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { redraw, state } from "../lib/state.js";
import { ask, confirmErasure, openDialog } from "./dialog.js";
import { choices, field, input, toggle } from "./forms.js";
import { actions, button, details, hint, section } from "./widgets.js";

const YES_OR_NO = ["yes", "no"];

/** A guess from a tool call rests on evidence, which is not the person's own words. */
export function quoteOf({ quote, value, source }) {
  if (source === "manual" && quote === value) return null;
  return quote && hint(source === "inferred" ? quote : t.quoted(quote));
}

export function addFact() {
  const text = input("text", { required: true, autofocus: true, placeholder: t.facts.example });
  const content = field(t.facts.sentence, text);
  ask({ heading: t.facts.addHeading, content, onSubmit: (values) => api.post("/memory/facts", values) });
}

function editFact(fact, route) {
  const answers = YES_OR_NO.map((value) => [value, t.values[value]]);
  const content = YES_OR_NO.includes(fact.value)
    ? choices("value", factLabel(fact), answers, fact.value)
    : field(factLabel(fact), input("value", { required: true, autofocus: true, value: fact.value }));
  ask({
    heading: t.edit,
    content,
    advice: t.facts.advice[fact.attribute],
    onSubmit: (values) => api.patch(route, values),
  });
}

function historyLine(fact) {
  const value = h(fact.status === "current" ? "span" : "del", factValue(fact));
  return h("li", h("small", joined(date(fact.said_at), t.facts.sources[fact.source])), value);
}

function sharing(fact, route) {
  if (state.labels.always_shared.includes(fact.attribute)) return hint(t.spaces.alwaysShared);
  const setShared = (shared) => api.put(`${route}/shared`, { shared }).then(redraw);
  return toggle("shared", t.spaces.share, t.spaces.shareText, fact.shared, setShared);
}

export async function openFact(fact) {
  const route = path`/memory/facts/${fact.id}`;
  const { facts: history } = await api.get(`${route}/history`);
  const setPrivate = (isPrivate) => api.patch(route, { private: isPrivate }).then(redraw);
  const erase = () => api.delete(route).then(() => afterErasure());
  const dialog = openDialog(
    factLabel(fact),
    h("p.statement", factValue(fact)),
    details(
      [t.facts.quote, quoteOf(fact)],
      [t.facts.source, t.facts.sources[fact.source]],
      [t.facts.confidence, percent(fact.confidence)],
      [t.facts.when, dayAndTime(fact.said_at)],
      [t.facts.on, fact.on && date(localDate(fact.on))],
      [t.facts.fades, fact.expires_at && date(fact.expires_at)],
    ),
    history.length > 1 && section(t.facts.history, h("ul.lines", history.reverse().map(historyLine))),
    toggle("private", t.facts.private, t.facts.privateText, fact.private, setPrivate),
    state.spaces.length > 1 && !fact.person_id && sharing(fact, route),
    actions(
      button(t.edit, () => editFact(fact, route)),
      button(t.delete, () => confirmErasure(t.facts.delete, t.facts.deleteText, erase), "danger"),
    ),
  );
  // Marking it private redraws the row that the focus would go back to.
  dialog.addEventListener("close", () => document.getElementById(`fact-${fact.id}`)?.focus());
}
