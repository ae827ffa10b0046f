// Replies as HTML. The server reads their Markdown, and leaves out a model's thinking.

import { api } from "./api.js";

const AT_ONCE = 100;

const isStale = ({ role, text, rendered }) =>
  role === "assistant" && text && ![rendered?.from, rendered?.text].includes(text);

/** Gives each reply `rendered`: the `text` and the `html` that were made `from` what it says. */
export async function render(lines) {
  const stale = lines.filter(isStale);
  while (stale.length) {
    const batch = stale.splice(-AT_ONCE);
    const texts = batch.map(({ text }) => text);
    const results = await api.post("/markdown", { texts });
    batch.forEach((line, index) => {
      if (isStale(line)) line.rendered = { ...results[index], from: texts[index] }; // Else a later one came first.
    });
  }
}
