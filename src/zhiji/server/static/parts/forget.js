// Forgetting a subject: nothing is erased before the person has seen what would go.

import { api } from "../lib/api.js";
import { afterErasure } from "../lib/conversation.js";
import { h } from "../lib/dom.js";
import { amount, joined, spaceName } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { ask, openDialog } from "./dialog.js";
import { checkbox, form, input, submit } from "./forms.js";
import { toast } from "./toast.js";
import { hint, longList, section, setting } from "./widgets.js";

const FIRST_SHOWN = 8;

/** The choice is held apart from the boxes, since a long list draws only its start. */
function listed(heading, items, chosen) {
  function row({ id, kind, text, certain, space }) {
    const box = checkbox(id, [h("small", joined(t.forget.kinds[kind], space && spaceName(space))), " ", text], certain);
    box.addEventListener("change", ({ target }) => chosen[target.checked ? "add" : "delete"](id));
    return h("li", box);
  }
  return items.length > 0 && section(heading(items.length), longList("ul.lines", items, row, FIRST_SHOWN));
}

/** `onErased` gets the counts of what went. */
export async function chooseWhatToForget(subjects, onErased) {
  const previews = await Promise.all(subjects.map((about) => api.post("/forget", { about, preview: true })));
  const found = previews.flatMap((preview) => preview.items).sort((a, b) => a.certain - b.certain);
  const items = [...new Map(found.map((item) => [item.id, item])).values()];
  const about = joined(...subjects);
  const heading = t.forget.heading(about);
  if (!items.length) return openDialog(heading, h("p", t.forget.nothing));
  const [certain, doubtful] = [true, false].map((wanted) => items.filter((item) => item.certain === wanted));
  const chosen = new Set(certain.map((item) => item.id));
  const content = [
    hint(t.forget.lead),
    listed(t.forget.certain, certain, chosen),
    listed(t.forget.similar, doubtful, chosen),
  ];
  async function onSubmit() {
    const gone = await api.post("/forget", { about, only: [...chosen] });
    afterErasure();
    await onErased({ facts: gone.facts.length, messages: gone.messages.length, all: chosen.size });
  }
  ask({ heading, content, verb: t.forget.confirm, look: "danger", onSubmit });
}

export function forgetForm() {
  const subject = input("about", {
    id: "forget",
    required: true,
    "aria-label": t.forget.name,
    placeholder: t.forget.example,
  });
  return form(
    ({ about }) => chooseWhatToForget([about], (counts) => toast(t.spoken.forgot(amount(counts)))),
    setting(t.forget.name, t.forget.text),
    h("div.toolbar", subject, submit(t.forget.preview, "plain")),
  );
}
