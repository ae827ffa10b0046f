// Past conversations, and a search over what was said in them.

import { api, path } from "../lib/api.js";
import { addressOf, dropConversation, heldConversations } from "../lib/conversation.js";
import { fill, h, watching } from "../lib/dom.js";
import { dayAndTime, joined } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { state } from "../lib/state.js";
import { closeDialogs, confirmErasure } from "./dialog.js";
import { searchBox } from "./forms.js";
import { hint, iconButton, longList } from "./widgets.js";

const MOST_FOUND = 200;
const LEAD_CHARACTERS = 12;
const EXCERPT_CHARACTERS = 160;

let query = ""; // Kept while one result after another is opened.

const link = (href, isCurrent, words, detail) =>
  h("a.row", { href, "aria-current": isCurrent, onclick: closeDialogs }, h("span.summary", words), h("small", detail));

function conversationRow({ session, summary, ended, mark }, open) {
  const erase = () => api.delete(path`/messages?session=${session}`).then(() => dropConversation(session));
  const detail = joined(session === state.unread && t.chat.unreadMark, mark, ended && dayAndTime(ended));
  return h(
    "li",
    link(addressOf(session), session === open, summary || t.chat.untitled, detail),
    iconButton("trash", t.chat.delete, () => confirmErasure(t.chat.delete, t.chat.deleteText, erase)),
  );
}

function foundRow({ session, id, role, text, at }) {
  const start = Math.max(text.toLowerCase().indexOf(query.trim().toLowerCase().split(/\s/)[0]) - LEAD_CHARACTERS, 0);
  const words = `${start ? "…" : ""}${text.slice(start, start + EXCERPT_CHARACTERS)}`;
  return h(
    "li",
    link(addressOf(session, id), false, words, joined(role === "user" ? t.chat.you : t.name, dayAndTime(at))),
  );
}

/** Those that the server knows nothing of, so that a draft or an unkept chat can be found again. */
function onlyHeld(stored, open) {
  return heldConversations().flatMap(({ session, lines, draft }) => {
    const first = lines.find((line) => line.text && !line.id);
    if (stored.some((conversation) => conversation.session === session)) return [];
    if (first) return { session, summary: first.text, ended: lines.at(-1).at, mark: first.isUnkept && t.chat.unkept };
    return draft.trim() && session !== open ? { session, summary: draft, mark: t.chat.draft } : [];
  });
}

async function listed(open) {
  if (query.trim()) {
    const { items } = await api.post(`/conversations/search?limit=${MOST_FOUND}`, { words: query });
    return items.length ? longList("ul.conversations.results", items, foundRow) : hint(t.chat.noMatch);
  }
  const stored = (await api.all("/conversations")).filter((conversation) => conversation.messages);
  const all = [...onlyHeld(stored, open), ...stored];
  return all.length ? longList("ul.conversations", all, (one) => conversationRow(one, open)) : hint(t.chat.noPast);
}

/** `open` is the session on screen. */
export async function conversationList(open) {
  const results = h("div.scroll");
  let latest = 0;
  async function show() {
    const asking = ++latest;
    const rows = await listed(open);
    if (asking === latest) fill(results, rows);
  }
  function search(words) {
    query = words;
    return show();
  }
  await show();
  const refresh = () => show().catch(() => {}); // Whatever set this off has its own way to report a failure.
  return [h("div.search", searchBox(t.chat.search, query, search)), watching(results, "conversations", refresh)];
}
