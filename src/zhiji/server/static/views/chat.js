import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { redraw, state } from "../lib/state.js";
import { composer } from "../parts/composer.js";
import { conversationList, newSession } from "../parts/conversations.js";
import { closeDialogs, openDialog } from "../parts/dialog.js";
import { Thread } from "../parts/thread.js";
import { toast } from "../parts/toast.js";
import { actions, button, hint, iconButton, logo, title } from "../parts/widgets.js";

const CONVERSATION_GAP_MS = 30 * 60_000;

/** The latest conversation goes on if it is recent, or ends in a check-in that waits for an answer. */
async function sessionToResume([latest]) {
  if (!latest) return newSession();
  const [checkIn] = (await api.get("/checkins/history?limit=1")).items;
  const ended = Date.parse(latest.ended);
  const goesOn = Date.now() - ended < CONVERSATION_GAP_MS || Date.parse(checkIn?.at) === ended;
  return goesOn ? latest.session : newSession();
}

function notices() {
  const { model_connected, operator, standing, store_writable } = state.me;
  const notice = (text, link) => h("p.notice", text, " ", link && h("a", { href: "#/controls" }, link));
  return [
    !store_writable && notice(t.unwritable),
    !model_connected && notice(t.chat.noModel, operator && t.chat.connect),
    !standing.learning && notice(t.chat.notLearning, t.chat.change),
  ];
}

class Chat {
  #conversations = [];
  #sidebar = h("div.scroll");
  #notices = h("div.notices", notices());
  #composer = composer((text, signal) => this.#send(text, signal));
  #thread = new Thread(this.#greeting());

  element = h(
    "div.chat",
    { id: "chat", oncheckin: ({ detail }) => this.#receive(detail) },
    h(
      "section.conversation",
      h(
        "header",
        title(t.nav.chat),
        button(t.chat.ask, () => this.#askMe(), "quiet"),
        h(
          "span.narrow",
          iconButton("clock", t.chat.past, () => openDialog(t.chat.past, this.#list())),
        ),
        iconButton("plus", t.chat.new, () => this.#open(newSession())),
      ),
      this.#thread.element,
      h("footer", this.#notices, this.#composer.element),
    ),
    h("aside", { "aria-label": t.chat.past }, h("h2", t.chat.past), this.#sidebar),
  );

  async load() {
    await this.#loadConversations();
    await this.#open(state.session ?? (await sessionToResume(this.#conversations)));
  }

  #greeting() {
    const starters = t.chat.starters.map((text) => button(text, () => this.#composer.suggest(text)));
    return h("div.greeting", logo(), h("h2", t.chat.greeting), hint(t.chat.greetingLead), actions(starters));
  }

  #list() {
    return conversationList(this.#conversations, (session) => this.#open(session));
  }

  async #loadConversations() {
    this.#conversations = await api.all("/conversations");
    fill(this.#sidebar, this.#list());
  }

  async #open(session) {
    state.session = session;
    closeDialogs();
    for (const row of this.#sidebar.querySelectorAll("[data-session]"))
      row.ariaCurrent = row.dataset.session === session;
    const isKnown = this.#conversations.some((conversation) => conversation.session === session);
    const lists = [["/messages", { session }], ["/memory/facts"], ["/ratings"]];
    const [messages, facts, ratings] = await Promise.all(lists.map((list) => (isKnown ? api.all(...list) : [])));
    if (state.session === session) this.#thread.show(messages, facts, ratings);
  }

  async #send(text, signal) {
    try {
      await this.#thread.exchange(text, state.session, signal);
    } catch (error) {
      if (error.code === "memory_unavailable") this.#catchUp();
      throw error;
    }
    if (this.element.isConnected) this.#catchUp();
    else if (document.getElementById("chat")) redraw(); // They left and came back while the reply was being written.
  }

  /** A message can itself pause or resume learning, or find that the store cannot be written. */
  async #catchUp() {
    [state.me] = await Promise.all([api.get("/me"), this.#loadConversations()]);
    fill(this.#notices, notices());
  }

  async #askMe() {
    const checkIn = await api.post("/checkins/ask");
    if (checkIn) await this.#receive(checkIn);
    else toast(t.chat.nothingToAsk);
  }

  /** The answer belongs in the check-in's own conversation, which is now the latest. */
  async #receive(checkIn) {
    this.#thread.addCheckIn(checkIn);
    state.session = (await api.get("/conversations?limit=1")).items[0].session;
    await this.#loadConversations();
  }
}

export async function chatView() {
  const chat = new Chat();
  state.unread = false;
  await chat.load();
  return chat.element;
}
