// The lines of one conversation. Only those that change are drawn again, so focus and selection stay.

import { arrange, h, watching } from "../lib/dom.js";
import { dayAndTime, joined } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { message } from "./message.js";
import { button } from "./widgets.js";

const PAUSE_MS = 10 * 60_000;

function heading(line, before) {
  const followsPause = !before || Date.parse(line.at) - Date.parse(before.at) > PAUSE_MS;
  return (followsPause || line.isCheckIn) && joined(line.isCheckIn && t.chat.checkIn, dayAndTime(line.at));
}

/** `found` is the id of a message to point out. */
export function thread(conversation, greeting, found) {
  const log = h("div.log", { role: "log", "aria-label": t.chat.messages });
  const element = h("div.thread", log);
  const earlier = button(t.chat.earlier, () => conversation.showEarlier(), "quiet");
  const drawn = new WeakMap();
  let wasWriting = conversation.isWriting;

  function row(line, index, lines) {
    const isLatest = line === conversation.lastQuestion;
    const offers = {
      when: heading(line, lines[index - 1]),
      isLatest,
      isAnswered: lines[index + 1]?.role === "assistant",
      canEdit: isLatest && !conversation.isWriting,
      canRedo: index === lines.length - 1 && conversation.canAnswerAgain,
    };
    const { id, text, rendered, notes, learnt, reminders, ending, isWriting, isUnkept, brief } = line;
    const beside = [notes, learnt, reminders, ending, isUnkept, !brief];
    const look = JSON.stringify([offers, id, text, rendered?.html, isWriting, beside]);
    if (drawn.get(line)?.look !== look) {
      const article = message(conversation, line, offers);
      article.tabIndex = -1;
      article.classList.toggle("found", Boolean(found) && id === found);
      drawn.set(line, { look, nodes: [offers.when && h("p.when", offers.when), article] });
    }
    return drawn.get(line).nodes;
  }

  function update() {
    const { lines, shown, isWriting } = conversation;
    const [articles, focused] = [() => [...log.querySelectorAll("article")], document.activeElement];
    const place = articles().indexOf(focused?.closest("article"));
    arrange(log, lines.length > shown && earlier, lines.length ? lines.slice(-shown).map(row) : greeting);
    if (place >= 0 && !focused.isConnected) (articles()[place] ?? articles().at(-1))?.focus({ preventScroll: true });
    if (isWriting && !wasWriting) element.scrollTop = 0; // The thread is laid out from its foot.
    wasWriting = isWriting;
  }

  update();
  return watching(watching(element, "chat", update), "me", update);
}
