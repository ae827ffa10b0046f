// Keeps an open page up to date with the server, and with the person's other tabs.

import { api, path } from "../lib/api.js";
import { addressOf, conversationOf, dropAllHeld, newSession } from "../lib/conversation.js";
import { announce, h } from "../lib/dom.js";
import { held } from "../lib/held.js";
import { t } from "../lib/i18n.js";
import { otherTabs, refreshMe, state } from "../lib/state.js";
import { toast } from "./toast.js";

const POLL_MS = 15_000;

/** Shows a check-in in the conversation that it was stored in. Unless it `wasAsked` for, it interrupts no other. */
export async function receive(checkIn, wasAsked = false) {
  const open = held.get("open") ?? newSession();
  const stored = await api.get(path`/messages/${checkIn.id}`).catch(() => null);
  const session = stored?.session ?? open;
  if (!stored) conversationOf(session).hold("assistant", checkIn.text, { isCheckIn: true });
  const isChatting = Boolean(document.getElementById("chat"));
  const { lines, draft } = conversationOf(open);
  if (isChatting && session === open) await conversationOf(session).load();
  else if (wasAsked || (isChatting && !lines.length && !draft)) location.hash = addressOf(session);
  else {
    state.unread = session;
    announce("me");
    toast(h("a", { href: addressOf(session) }, checkIn.topic === "reminder" ? checkIn.text : t.chat.unread));
  }
  announce("conversations");
}

/** A hidden tab still learns of a revoked key. It takes no check-in, since each is handed over only once. */
async function poll() {
  if (!state.me?.user) return;
  await refreshMe();
  if (document.hidden) return;
  for (const checkIn of state.me.standing.consent ? await api.post("/checkins/poll") : []) await receive(checkIn);
  if (document.getElementById("chat")) await conversationOf(held.get("open")).sync();
}

export function watch() {
  const look = () => poll().catch(() => {}); // The next poll tries again.
  setInterval(look, POLL_MS);
  document.addEventListener("visibilitychange", look);
  addEventListener("focus", look);
  otherTabs.onmessage = ({ data }) => {
    if (data === "erased" && state.me?.user) dropAllHeld();
    look();
  };
  look();
}
