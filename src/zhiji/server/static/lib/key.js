// The key that this browser is signed in with. A change of person always loads the page afresh.

import { held } from "./held.js";

const KEY = "zhiji.key";
const REFUSED = "zhiji.refused";

/** Read once, so that this tab never goes on under a key that another tab has put in its place. */
export let key = localStorage.getItem(KEY);

export const wasRefused = Boolean(sessionStorage.getItem(REFUSED));
sessionStorage.removeItem(REFUSED);

export function startAfresh() {
  document.body.hidden = true;
  location.replace(location.pathname);
}

export function signIn(newKey) {
  const isChange = key && key !== newKey;
  localStorage.setItem(KEY, newKey);
  if (isChange) startAfresh();
  else key = newKey;
}

export function signOut({ isRefused = false } = {}) {
  held.close();
  if (isRefused) sessionStorage.setItem(REFUSED, "yes");
  if (localStorage.getItem(KEY) === key) localStorage.removeItem(KEY);
  startAfresh();
}

addEventListener("storage", (change) => {
  if (change.key !== KEY && change.key !== null) return;
  if (!change.newValue) held.close();
  startAfresh();
});
