// The messages of one conversation.

import { api, path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { dayAndTime, factLine, joined } from "../lib/format.js";
import { describeError, t } from "../lib/i18n.js";
import { markdown } from "../lib/markdown.js";
import { icon } from "./icons.js";
import { ratingButtons } from "./rating.js";
import { explain, explainMessage } from "./why.js";
import { button, hint } from "./widgets.js";

const SHOWN_AT_ONCE = 100;
const PAUSE_MS = 10 * 60_000;

function learntNote(fact) {
  const words = factLine(fact);
  const verb = h("span.verb", { tabindex: -1 }, fact.needs_confirmation ? t.chat.guessed : t.chat.learnt);
  async function takeBack() {
    await api.post(path`/memory/facts/${fact.id}/undo`, { message_id: fact.message_id });
    fill(note, fill(verb, t.chat.undone), h("del", words));
    verb.focus();
  }
  const undo = button(t.chat.undo, takeBack, "quiet", { "aria-label": `${t.chat.undo}${t.colon}${words}` });
  const note = h("li", icon("leaf"), verb, h("span", words), undo);
  return note;
}

// A repeat is not shown, since it taught nothing new.
const learntList = (facts) => h("ul.learnt", facts.filter((fact) => fact.times_said === 1).map(learntNote));
const ownMessage = (text) => h("article.message.own", { "aria-label": t.chat.you }, h("p.bubble", text));
const reply = (...content) => h("article.message.reply", { "aria-label": t.name }, content);
const prose = (text) => h("div.prose", markdown(text));
const tools = (...buttons) => h("div.tools", buttons);
const whyButton = (action) => button(t.why.button, action, "quiet");

/** With no model nothing follows a message, so it carries the explanation itself. */
function pastMessage({ id, role, text }, isAnswered, facts, scores) {
  const why = whyButton(() => explainMessage(id));
  if (role !== "user") return reply(prose(text), tools(why, ratingButtons(id, scores)));
  const message = ownMessage(text);
  message.append(learntList(facts), isAnswered ? "" : tools(why));
  return message;
}

export class Thread {
  #greeting;
  #lastLoaded;
  #log = h("div.log", { role: "log", "aria-label": t.chat.messages });
  element = h("div.thread", this.#log);

  constructor(greeting) {
    this.#greeting = greeting;
  }

  show(messages, facts, ratings, count = SHOWN_AT_ONCE) {
    this.#lastLoaded = messages.at(-1)?.id;
    const learnt = Map.groupBy(facts, (fact) => fact.message_id);
    const scores = new Map(ratings.map((rating) => [rating.reply_id, rating.scores]));
    const rows = messages.slice(-count).map((message, index, shown) => {
      const followsPause = index === 0 || Date.parse(message.at) - Date.parse(shown[index - 1].at) > PAUSE_MS;
      const isAnswered = shown[index + 1]?.role === "assistant";
      return [
        followsPause && h("p.when", dayAndTime(message.at)),
        pastMessage(message, isAnswered, learnt.get(message.id) ?? [], scores.get(message.id)),
      ];
    });
    const showEarlier = async () =>
      this.show(await api.all("/messages", { session: messages[0].session }), facts, ratings, count + SHOWN_AT_ONCE);
    const earlier = messages.length > count && button(t.chat.earlier, showEarlier, "quiet");
    fill(this.#log, earlier, rows.length ? rows : this.#greeting);
  }

  /** One that was queued before the conversation was loaded is in it already. */
  addCheckIn({ id, text, at }) {
    if (id === this.#lastLoaded) return;
    const when = h("p.when", joined(t.chat.checkIn, dayAndTime(at)));
    this.#add(
      when,
      reply(
        prose(text),
        tools(
          whyButton(() => explainMessage(id)),
          ratingButtons(id),
        ),
      ),
    );
  }

  /** Sends a message and streams its reply. Throws only when the message itself was not taken. */
  async exchange(text, session, signal) {
    const [message, body] = [ownMessage(text), h("div.prose")];
    const answer = reply(body);
    let [brief, written, frame] = [null, "", 0];
    const handlers = {
      brief(data) {
        brief = data;
        message.append(learntList(brief.learnt));
      },
      delta(data) {
        written += data.text;
        cancelAnimationFrame(frame);
        frame = requestAnimationFrame(() => fill(body, markdown(written)));
      },
    };
    const why = whyButton(() => explain(brief));
    answer.ariaBusy = "true";
    this.#add(message, answer);
    try {
      const { message_id: id } = await api.stream("/chat/stream", { text, session }, handlers, signal);
      answer.append(tools(why, id && ratingButtons(id)));
    } catch (error) {
      if (!brief && !signal.aborted) {
        message.remove();
        answer.remove();
        throw error;
      }
      answer.append(ending(error, signal), tools(brief && why));
    } finally {
      answer.ariaBusy = null;
    }
  }

  #add(...rows) {
    this.#greeting.remove();
    this.#log.append(...rows);
    this.element.scrollTop = 0; // The thread is laid out from its foot.
  }
}

function ending(error, signal) {
  if (signal.aborted) return hint(t.chat.stopped);
  return error.code === "no_model" ? hint(t.chat.readOnly) : h("p.problem", describeError(error));
}
