// What the views share.

const THEME = "zhiji.theme";
const NO_CHAT = { session: null, draft: "", unread: false };

/** `me` and `labels` are the server's answers. The rest outlives a visit to another view, but not a reload. */
export const state = { me: null, labels: null, ...NO_CHAT };

export const dropChat = () => Object.assign(state, NO_CHAT);

let draw;

export function onRedraw(callback) {
  draw = callback;
}

/** Loads and shows the present view again, after a change. */
export const redraw = () => draw();

export const theme = () => localStorage.getItem(THEME) ?? "system";

export function applyTheme(chosen = theme()) {
  localStorage.setItem(THEME, chosen);
  document.documentElement.dataset.theme = chosen;
}
