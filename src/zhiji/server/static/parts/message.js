// One line of a conversation, with its buttons.

import { h } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { ask } from "./dialog.js";
import { field } from "./forms.js";
import { noteList } from "./notes.js";
import { ratingButtons } from "./rating.js";
import { toast } from "./toast.js";
import { explain, explainMessage } from "./why.js";
import { button, hint, iconButton, problem } from "./widgets.js";

/** The Clipboard API is missing on a page that is served over plain HTTP to another machine. */
function copy(text) {
  function fillClipboard(event) {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
    toast(t.chat.copied);
  }
  document.addEventListener("copy", fillClipboard);
  document.execCommand("copy");
  document.removeEventListener("copy", fillClipboard);
}

function edit(conversation, { text }) {
  const box = h("textarea", { name: "text", required: true, autofocus: true, rows: 3 }, text);
  async function onSubmit() {
    if (!box.value.trim()) return;
    await conversation.withdraw();
    conversation.send(box.value.trim()); // The dialog does not wait for the reply.
  }
  ask({ heading: t.chat.edit, content: field(t.chat.message, box, t.chat.editText), verb: t.chat.send, onSubmit });
}

const tools = (...buttons) => h("div.tools", buttons);

const whyButton = ({ id, brief }) =>
  (id || brief) && button(t.why.button, () => (brief ? explain(brief) : explainMessage(id)), "quiet");

/** One that has no reply carries the explanation itself. */
function ownMessage(conversation, line, { isAnswered, canEdit, canRedo }) {
  return h(
    "article.message.own",
    { "aria-label": t.chat.you },
    line.text && h("p.bubble", line.text),
    noteList(conversation, line),
    line.text &&
      tools(
        !isAnswered && whyButton(line),
        canRedo && button(t.retry, () => conversation.answerAgain(), "quiet"),
        iconButton("copy", t.chat.copy, () => copy(line.text)),
        canEdit && iconButton("pencil", t.chat.edit, () => edit(conversation, line)),
        line.isUnkept && h("small", t.chat.unkept),
      ),
  );
}

/** The only markup that the page takes in, and the server has cleaned it. */
function prose({ text, rendered, isWriting }) {
  const element = h("div.prose");
  if (rendered && (isWriting || [rendered.from, rendered.text].includes(text))) element.innerHTML = rendered.html;
  else if (text && !isWriting) element.append(h("p.plain", text));
  for (const cell of element.querySelectorAll("th, td")) cell.append(h("div.cell", [...cell.childNodes]));
  return element;
}

function ending({ code, ...error }) {
  return code in t.chat.endings ? hint(t.chat.endings[code]) : h("div.problem", problem({ code, ...error }));
}

function reply(conversation, line, { canRedo }) {
  const again = () => conversation.answerAgain();
  const isThinking = line.isWriting && line.rendered?.from.trim() && !line.rendered.text;
  return h(
    "article.message.reply",
    { "aria-label": t.name, "aria-busy": line.isWriting ? "true" : null },
    isThinking ? hint(t.chat.thinking) : prose(line),
    !line.isWriting && [
      line.ending && ending(line.ending),
      tools(
        canRedo && line.ending && button(t.retry, again, "quiet.urgent"),
        whyButton(line),
        line.text && iconButton("copy", t.chat.copy, () => copy(line.rendered?.text ?? line.text)),
        canRedo && !line.ending && iconButton("again", t.chat.regenerate, again),
        line.id && ratingButtons(line),
      ),
    ],
  );
}

export const message = (conversation, line, offers) =>
  (line.role === "user" ? ownMessage : reply)(conversation, line, offers);
