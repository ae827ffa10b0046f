// Under a message: what it taught and what it did, each with a way to take it back or to confirm it.

import { api, path } from "../lib/api.js";
import { afterErasure } from "../lib/conversation.js";
import { h } from "../lib/dom.js";
import { amount, factLine, joined, preferenceValue } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { hasErased } from "../lib/notes.js";
import { isToCome, planState, planTime } from "../lib/plans.js";
import { refreshMe, state } from "../lib/state.js";
import { eraseEverything } from "./erase.js";
import { chooseWhatToForget } from "./forget.js";
import { icon } from "./icons.js";
import { button } from "./widgets.js";

const OPPOSITES = {
  pause: "/resume",
  resume: "/pause",
  stop_checkins: "/checkins/enable",
  start_checkins: "/checkins/disable",
};

const isQuestion = ({ control }) => control?.name.startsWith("ask_");

function undoable(conversation, note, verb, words, undo) {
  async function takeBack() {
    await undo();
    note.isUndone = true;
    await refreshMe();
    conversation.changed();
  }
  const label = `${t.chat.undo}${t.colon}${words}`;
  const content = note.isUndone
    ? [h("span.verb", t.chat.undone), h("del", words)]
    : [
        verb && [icon("leaf"), h("span.verb", verb)],
        h("span", words),
        undo && button(t.chat.undo, takeBack, "quiet", { "aria-label": label }),
      ];
  return h("li", content);
}

function factNote(conversation, fact) {
  const undo = () => api.post(path`/memory/facts/${fact.id}/undo`, { message_id: fact.message_id });
  return undoable(conversation, fact, fact.needs_confirmation ? t.chat.guessed : t.chat.learnt, factLine(fact), undo);
}

function preferenceNote(conversation, note) {
  const words = `${t.preferences.names[note.preference]}${t.colon}${preferenceValue(note.preference, note.value)}`;
  const undo = () => api.put(path`/memory/preferences/${note.preference}`, { value: note.before });
  return undoable(conversation, note, t.nav.preferences, words, undo);
}

function reminderNote(conversation, reminder) {
  const words = joined(reminder.text, planTime(reminder), !isToCome(reminder) && planState(reminder));
  const undo = isToCome(reminder) && (() => api.delete(path`/plans/${reminder.id}`));
  return undoable(conversation, reminder, t.plans.kinds.reminder, words, undo);
}

function controlWords({ name, done, found }) {
  if (name === "forgot") return done.all ? t.spoken.forgot(amount(done)) : t.forget.nothing;
  if (name === "ask_forget")
    return `${done.all ? t.spoken.forgot(amount(done)) : ""} ${t.spoken.ask_forget(amount(found))}`.trim();
  return t.spoken[name];
}

/** A message that asks two things, to forget and to pause, gets one answer for both. */
function questionNote(conversation, line) {
  const asked = line.notes.filter(isQuestion).map((note) => note.control);
  const [control] = asked;
  const about = control.name.slice("ask_".length);
  const answer = (yes) => api.post("/answer", { session: conversation.session, about, yes });
  async function report(controls) {
    const notes = controls.map((one) => ({ control: one, wasLearning: state.me.standing.learning }));
    line.notes = line.notes.filter((note) => !isQuestion(note));
    if (notes.some(hasErased)) {
      afterErasure();
      conversation.hold("user", "", { notes });
    } else line.notes.push(...notes);
    await refreshMe();
    conversation.changed();
  }
  async function onErased(done) {
    await answer(false).catch(() => {}); // Or a later "yes" would take what they have just left unticked.
    if (asked.length > 1) await api.post("/pause");
    await report([{ name: "forgot", done }]);
  }
  function confirm() {
    if (about === "erase") return eraseEverything();
    return control.subjects.length ? chooseWhatToForget(control.subjects, onErased) : answer(true).then(report);
  }
  return h(
    "li.asking",
    h(
      "span",
      asked.map(controlWords).join(" "),
      control.examples.map((example) => h("small", t.quoted(example))),
    ),
    button(t.chat.confirm, confirm, "quiet"),
    button(t.cancel, () => answer(false).then(report), "quiet"),
  );
}

/** Only the latest message's controls can be answered or undone: anything said since may have overtaken them. */
function controlNote(conversation, line, note) {
  const { name } = note.control;
  const isLatest = line === conversation.lastQuestion;
  if (isQuestion(note)) return isLatest && note === line.notes.find(isQuestion) && questionNote(conversation, line);
  const changedNothing = name === (note.wasLearning ? "resume" : "pause");
  const undo = isLatest && !changedNothing && name in OPPOSITES && (() => api.post(OPPOSITES[name]));
  return undoable(conversation, note, null, controlWords(note.control), undo);
}

export function noteList(conversation, line) {
  const { learnt = [], reminders = [], notes = [] } = line;
  return h(
    "ul.learnt",
    learnt.filter((fact) => fact.times_said === 1).map((fact) => factNote(conversation, fact)), // A repeat is no news.
    reminders.map((reminder) => reminderNote(conversation, reminder)),
    notes.map((note) => (note.control ? controlNote(conversation, line, note) : preferenceNote(conversation, note))),
  );
}
