import { api } from "../lib/api.js";
import { addressOf, conversationOf, newSession } from "../lib/conversation.js";
import { h, live, watching } from "../lib/dom.js";
import { held } from "../lib/held.js";
import { t } from "../lib/i18n.js";
import { state } from "../lib/state.js";
import { composer } from "../parts/composer.js";
import { conversationList } from "../parts/conversations.js";
import { openDialog } from "../parts/dialog.js";
import { titleInSpace } from "../parts/spaces.js";
import { thread } from "../parts/thread.js";
import { toast } from "../parts/toast.js";
import { receive } from "../parts/watch.js";
import { actions, button, hint, iconButton, logo } from "../parts/widgets.js";

const CONVERSATION_GAP_MS = 30 * 60_000;

/** The latest conversation goes on if it is recent, or ends in a check-in that waits for an answer. */
async function sessionToResume() {
  const lists = await Promise.all([api.get("/conversations?limit=1"), api.get("/checkins/history?limit=1")]);
  const [latest, checkIn] = lists.map(({ items }) => items[0]);
  const ended = Date.parse(latest?.ended);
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

function greeting(suggest) {
  const starters = t.chat.starters.map((text) => button(text, () => suggest(text)));
  return h("div.greeting", logo(), h("h2", t.chat.greeting), hint(t.chat.greetingLead), actions(starters));
}

async function askMe() {
  const checkIn = await api.post("/checkins/ask");
  if (checkIn) await receive(checkIn, true);
  else toast(t.chat.nothingToAsk);
}

function header(session) {
  const showPast = async () => openDialog(t.chat.past, await conversationList(session));
  return h(
    "header",
    titleInSpace(t.nav.chat),
    button(t.chat.ask, askMe, "quiet"),
    h("span.narrow", iconButton("clock", t.chat.past, showPast)),
    iconButton("plus", t.chat.new, () => location.assign(addressOf(newSession()))),
  );
}

/** The address names the conversation, and may name a message in it. */
export async function chatView(named, found) {
  const address = location.hash;
  const session = named || state.unread || held.get("open") || (await sessionToResume());
  const conversation = conversationOf(session);
  const [past] = await Promise.all([conversationList(session), conversation.load()]);
  const place = found ? conversation.lines.findIndex((line) => line.id === found) : -1;
  if (place >= 0) await conversation.showEarlier(Math.max(conversation.lines.length - place - conversation.shown, 0));
  if (location.hash === address) {
    history.replaceState(null, "", addressOf(session, found));
    held.set("open", session);
    if (state.unread === session) state.unread = null;
  }
  const { element: box, suggest } = composer(conversation);
  const view = h(
    "div.chat",
    { id: "chat" },
    h(
      "section.conversation",
      header(session),
      thread(conversation, greeting(suggest), found),
      h("footer", live(h("div.notices"), "me", notices), box),
    ),
    h("aside", { "aria-label": t.chat.past }, h("h2", t.chat.past), past),
  );
  return watching(view, "erased", () => conversation.load());
}
