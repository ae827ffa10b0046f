import { h } from "../lib/dom.js";

const SHOWN_MS = 6000;

export function toast(...content) {
  const note = h("p.toast", content);
  document.getElementById("toasts").replaceChildren(note);
  setTimeout(() => note.remove(), SHOWN_MS);
}
