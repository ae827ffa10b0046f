// One moment of the mood chart: what was said, and a way to correct how it was read.

import { api, path } from "../lib/api.js";
import { addressOf } from "../lib/conversation.js";
import { h } from "../lib/dom.js";
import { moodName, ownDayAndTime } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { ask } from "./dialog.js";
import { choices } from "./forms.js";

const LABELS = ["joy", "sadness", "anger", "fear", "surprise", "neutral"];

async function openMoment({ at, mood, message_id: id }) {
  const { text, session } = await api.get(path`/messages/${id}`);
  const options = LABELS.map((label) => [label, t.feelings[label]]);
  const content = [
    h("p.bubble.said", text),
    h("a", { href: addressOf(session, id) }, t.mood.inConversation),
    choices("label", t.mood.felt, options, mood.strain.length ? null : mood.label),
  ];
  const onSubmit = ({ label }) => label && api.put(path`/messages/${id}/mood`, { label });
  ask({ heading: ownDayAndTime(at), content, onSubmit });
}

export function momentRow(moment) {
  const attributes = { id: `moment-${moment.message_id}`, onclick: () => openMoment(moment) };
  return h(
    "li",
    h("button.row.moment", attributes, h("span", moodName(moment.mood)), h("small", ownDayAndTime(moment.at))),
  );
}
