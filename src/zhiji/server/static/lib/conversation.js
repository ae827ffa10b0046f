// One conversation, apart from any view: its lines, its draft and the reply being written. It announces "chat".
//
// A line is a message with the `notes` and the `ending` that the page shows beside it. One with no `id` is not on the
// server, and is held by this tab alone.

import { api, path } from "./api.js";
import { announce } from "./dom.js";
import { held } from "./held.js";
import { hasErased, notesOn } from "./notes.js";
import { render } from "./rendering.js";
import { otherTabs, refreshMe, state } from "./state.js";

const SHOWN_AT_ONCE = 100;
const RENDER_MS = 150;
const LONGEST_TURN_MS = 5000;
const STOPPED = { code: "stopped" };

const opened = new Map();

const newLine = (role, text) => ({ role, text, at: new Date().toISOString() });
const isOwn = (line) => line.role === "user";

class Conversation {
  shown = SHOWN_AT_ONCE;
  #draft;
  #writing = null;
  #latestSync = 0;
  #renderTimer = null;

  constructor(session) {
    this.session = session;
    this.lines = held.get(`lines.${session}`) ?? [];
    this.#draft = held.get(`draft.${session}`) ?? "";
    for (const line of this.lines.filter((one) => one.isWriting))
      Object.assign(line, { isWriting: false, ending: STOPPED });
    const unsent = this.lines.findIndex((line) => line.isUnsent);
    if (unsent >= 0) this.#putBack(this.lines.splice(unsent)[0]);
  }

  get draft() {
    return this.#draft;
  }

  set draft(text) {
    this.#draft = text;
    held.set(`draft.${this.session}`, text);
  }

  get isWriting() {
    return this.#writing !== null;
  }

  /** The person's latest message, unless the conversation has moved on since. */
  get lastQuestion() {
    const index = this.lines.findLastIndex(isOwn);
    return this.lines.slice(index + 1).some((line) => line.isCheckIn) ? undefined : this.lines[index];
  }

  /** A control must not run twice, and what was said off the record must not be stored by a second try. */
  get canAnswerAgain() {
    const question = this.lastQuestion;
    if (!question?.text || this.isWriting || !state.me.model_connected) return false;
    return Boolean(question.id) || (!question.notes?.length && !state.me.standing.learning);
  }

  /** Fetches the messages, with what each taught and how each was rated. */
  async load() {
    const lists = ["/memory/facts", "/ratings", "/checkins/history"].map((route) => api.all(route));
    const [facts, ratings, checkIns] = await Promise.all([...lists, this.sync()]);
    const learnt = Map.groupBy(facts, (fact) => fact.message_id);
    const scores = new Map(ratings.map((rating) => [rating.reply_id, rating.scores]));
    const sentFirst = new Set(checkIns.map((checkIn) => checkIn.id));
    for (const line of this.lines.filter(({ id }) => id)) {
      Object.assign(line, {
        learnt: learnt.get(line.id),
        scores: scores.get(line.id),
        isCheckIn: sentFirst.has(line.id),
      });
    }
    this.changed();
  }

  /** Brings the lines into step with the server's. */
  async sync() {
    const sync = ++this.#latestSync;
    const unstored = this.lines.filter((line) => line.to && line.text && !line.isWriting);
    await Promise.all(unstored.map((line) => this.#storeUnfinished(line)));
    const known = new Set(this.lines.map((line) => line.id));
    const lists = [api.all("/messages", { session: this.session }), api.all("/plans", { kind: "reminder" })];
    const [stored, reminders] = await Promise.all(lists);
    const askedAt = Map.groupBy(reminders, (reminder) => Date.parse(reminder.said_at));
    for (const message of stored.filter(isOwn)) message.reminders = askedAt.get(Date.parse(message.at)) ?? [];
    const isLoaded = this.lines.every((line) => line.role);
    if (sync !== this.#latestSync && isLoaded) return;
    const ids = new Set(stored.map((message) => message.id));
    const left = this.lines.filter(({ id }) => !id || ids.has(id) || !known.has(id));
    // The server may hold a line of the exchange under way before its id has come.
    this.lines = this.isWriting ? left : merged(stored, left);
    await this.#render();
  }

  async showEarlier(count = SHOWN_AT_ONCE) {
    this.shown += count;
    await this.#render();
  }

  /** Throws only when the message was not taken. It is then the draft again. */
  send(text) {
    return this.#exchange({ ...newLine("user", text), isUnsent: true }, this.lines, []);
  }

  answerAgain() {
    const index = this.lines.indexOf(this.lastQuestion);
    return this.#exchange(this.lines[index], this.lines.slice(0, index), this.lines.slice(index + 1));
  }

  /** Takes back the person's latest message, with its reply and what it taught. */
  async withdraw() {
    const question = this.lastQuestion;
    if (question.id) await api.delete(path`/messages/${question.id}`);
    this.lines = this.lines.slice(0, this.lines.indexOf(question));
    this.changed();
  }

  stop() {
    if (this.#writing) this.#writing.stop();
  }

  /** For a line that the server does not keep. */
  hold(role, text, details) {
    this.lines.push({ ...newLine(role, text), ...details });
    this.changed();
  }

  /** What this tab alone holds may tell of what has been erased. So may a note, or a brief. */
  dropHeld(spared = []) {
    this.lines = this.lines.filter((line) => line.id || line.isWriting || line.isUnsent || spared.includes(line));
    for (const line of this.lines.filter((one) => !spared.includes(one))) {
      Object.assign(line, { notes: [], learnt: [], reminders: [], brief: null });
    }
    this.changed();
  }

  changed() {
    const kept = this.lines.map(({ id, notes, ending, role, text, at, to, isWriting, isUnsent, isUnkept }) =>
      id ? { id, notes, ending } : { role, text, at, notes, ending, to, isWriting, isUnsent, isUnkept },
    );
    if (opened.get(this.session) === this) held.set(`lines.${this.session}`, kept);
    announce("chat");
  }

  #putBack({ text }) {
    this.draft = `${text}\n${this.draft}`.trim();
  }

  async #exchange(question, earlier, replaced) {
    const answer = { ...newLine("assistant", ""), isWriting: true };
    const hangUp = new AbortController();
    let isStopping = false;
    this.#writing = {
      // Until the brief comes, there is no telling whether the message was stored.
      stop() {
        isStopping = true;
        setTimeout(() => hangUp.abort(), answer.brief ? 0 : LONGEST_TURN_MS);
      },
    };
    this.lines = [...earlier, question, answer];
    this.changed();
    const body = {
      text: question.text,
      session: this.session,
      again: question.id,
      history: earlier
        .slice(-this.shown)
        .filter(({ text }) => text)
        .map(({ role, id, text }) => (id ? { role, id } : { role, text })),
      only_unkept: !state.me.standing.learning,
    };
    try {
      const { preferences } = await api.get("/memory/preferences");
      const brief = (given) => {
        Object.assign(answer, { brief: given, to: given.message_id });
        if (question.isUnsent) this.#hear(question, answer, notesOn(given, preferences));
        if (isStopping) hangUp.abort();
      };
      const delta = ({ text }) => {
        answer.text += text;
        this.#renderSoon();
      };
      const done = await api.stream("/chat/stream", body, { brief, delta }, hangUp.signal);
      const code = done.cut_short ? "cut_short" : done.text ? null : "empty";
      Object.assign(answer, { id: done.message_id, text: done.text, to: null, ending: code && { code } });
    } catch (error) {
      const { code, reason, message } = error;
      answer.ending = hangUp.signal.aborted ? STOPPED : { code, reason, message };
      if (question.isUnsent) {
        this.lines = this.lines.filter((line) => line !== question && line !== answer);
        this.#putBack(question);
        if (!hangUp.signal.aborted) throw error;
      }
    } finally {
      await this.#settle(answer, replaced);
    }
  }

  #hear(question, answer, notes) {
    const { message_id: id, learnt } = answer.brief;
    Object.assign(question, { id, learnt, notes, isUnsent: false, isUnkept: !id });
    if (notes.some(hasErased)) {
      if (!id) question.text = ""; // The request names what is to be forgotten.
      afterErasure([question, answer]);
    }
    this.changed();
  }

  async #settle(answer, replaced) {
    await this.#render();
    answer.text = answer.rendered?.from === answer.text ? answer.rendered.text : answer.text;
    const place = this.lines.indexOf(answer);
    if (place >= 0 && !answer.text) this.lines.splice(place, 0, ...replaced.filter(({ text }) => text));
    await Promise.allSettled([refreshMe(), this.#storeUnfinished(answer)]);
    answer.isWriting = false;
    this.#writing = null;
    this.changed();
    announce("conversations");
    await this.sync().catch(() => {}); // The reply already says that the server is out of reach.
  }

  /** The server keeps only a whole reply, so one that was stopped or broke off is handed to it as far as it came. */
  async #storeUnfinished(line) {
    const { to } = line;
    if (!to || !line.text) return;
    line.to = null;
    try {
      await render([line]);
      line.text = line.rendered.text;
      line.id = (await api.post("/replies", { text: line.text, to })).message_id;
    } catch ({ code }) {
      if (code === "unreachable") line.to = to; // Otherwise the server will not have it, and it stays in this tab.
    }
  }

  #renderSoon() {
    this.#renderTimer ??= setTimeout(async () => {
      const { text } = this.lines.at(-1) ?? {};
      await this.#render();
      this.#renderTimer = null;
      if (this.isWriting && this.lines.at(-1).text !== text) this.#renderSoon();
    }, RENDER_MS);
  }

  async #render() {
    await render(this.lines.slice(-this.shown)).catch(() => {}); // It is then shown as plain text.
    this.changed();
  }
}

/** The stored messages, each followed by the lines that only this tab has. A line that is known stays the same object. */
function merged(stored, lines) {
  const ids = new Set(stored.map((message) => message.id));
  const known = new Map(lines.map((line) => [line.id, line]));
  let last = null;
  const following = Map.groupBy(lines, (line) => {
    if (!ids.has(line.id)) return last;
    last = line.id;
  });
  const withFollowers = (message) => [
    Object.assign(known.get(message.id) ?? {}, message),
    following.get(message.id) ?? [],
  ];
  return [following.get(null) ?? [], stored.map(withFollowers)].flat(3);
}

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP to another machine. */
export const newSession = () => `page-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;

export const addressOf = (session, messageId) =>
  messageId ? path`#/chat/${session}/${messageId}` : path`#/chat/${session}`;

export function conversationOf(session) {
  if (!opened.has(session)) opened.set(session, new Conversation(session));
  return opened.get(session);
}

/** Those that this tab has seen. */
export const heldConversations = () =>
  [...new Set([...held.names("lines."), ...held.names("draft."), ...opened.keys()])].map(conversationOf);

export function dropConversation(session) {
  opened.get(session)?.stop();
  opened.delete(session);
  held.delete(`lines.${session}`);
  held.delete(`draft.${session}`);
}

/** Leaves nothing on screen, or in this tab, that the server has erased. */
export function dropAllHeld(spared) {
  for (const conversation of heldConversations()) conversation.dropHeld(spared);
  held.deleteElsewhere("lines."); // Forgetting covers every space.
  announce("erased");
  announce("conversations");
}

/** The same, in the person's other tabs too. */
export function afterErasure(spared) {
  dropAllHeld(spared);
  otherTabs.postMessage("erased");
}
