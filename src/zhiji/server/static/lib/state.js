// What the views share.

import { api } from "./api.js";
import { announce } from "./dom.js";

const THEME = "zhiji.theme";

/** `me`, `labels` and `spaces` are the server's answers. `unread` names the conversation in which a check-in waits. */
export const state = { me: null, labels: null, spaces: [], unread: null };

/** The person's other tabs, which are told "standing" or "erased". */
export const otherTabs = new BroadcastChannel("zhiji");

let draw;
let latestAsking = 0;

export function onRedraw(callback) {
  draw = callback;
}

/** Loads and shows the present view again, after a change. */
export const redraw = () => draw();

/** Asks again whether Zhiji is learning, and so on, and tells whatever shows that. */
export async function refreshMe() {
  const asking = ++latestAsking;
  const me = await api.get("/me");
  if (state.me && asking !== latestAsking) return;
  const hasChanged = state.me && JSON.stringify(me) !== JSON.stringify(state.me);
  state.me = me;
  if (!hasChanged) return;
  announce("me");
  otherTabs.postMessage("standing");
}

export const theme = () => localStorage.getItem(THEME) ?? "system";

export function applyTheme(chosen = theme()) {
  localStorage.setItem(THEME, chosen);
  document.documentElement.dataset.theme = chosen;
}
