import { api, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { dayAndTime } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { state } from "../lib/state.js";
import { confirmErasure } from "./dialog.js";
import { hint, iconButton, longList } from "./widgets.js";

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP to another machine. */
export const newSession = () => `page-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;

export function conversationList(conversations, onOpen) {
  function row({ session, summary, ended }) {
    const erase = () => api.delete(path`/messages?session=${session}`);
    return h(
      "li",
      h(
        "button.row",
        { "data-session": session, "aria-current": session === state.session, onclick: () => onOpen(session) },
        h("span.summary", summary || t.chat.untitled),
        h("small", dayAndTime(ended)),
      ),
      iconButton("trash", t.chat.delete, () => confirmErasure(t.chat.delete, t.chat.deleteText, erase)),
    );
  }
  const withMessages = conversations.filter((conversation) => conversation.messages);
  return withMessages.length ? longList("ul.conversations", withMessages, row) : hint(t.chat.noPast);
}
