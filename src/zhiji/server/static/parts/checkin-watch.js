// Collects check-ins. Each is handed over only once, so a tab that nobody is looking at does not ask.

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { state } from "../lib/state.js";
import { toast } from "./toast.js";

const POLL_MS = 15_000;

/** An open chat takes the event and shows the check-in. Anywhere else, the person is told that one has come. */
function deliver(checkIn) {
  const chat = document.getElementById("chat");
  if (chat) return chat.dispatchEvent(new CustomEvent("checkin", { detail: checkIn }));
  Object.assign(state, { unread: true, session: null });
  document.getElementById("unread")?.removeAttribute("hidden");
  toast(h("a", { href: "#/chat" }, t.chat.unread));
}

async function poll() {
  if (document.hidden || !state.me?.standing?.consent) return;
  const arrived = await api.post("/checkins/poll").catch(() => []); // The next poll tries again.
  arrived.forEach(deliver);
}

export function watchCheckIns() {
  setInterval(poll, POLL_MS);
  document.addEventListener("visibilitychange", poll);
  poll();
}
