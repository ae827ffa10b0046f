// Forgetting a subject: nothing is erased before the person has seen what would go.

import { api } from "../lib/api.js";
import { afterErasure } from "../lib/conversation.js";
import { h } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { ask, openDialog } from "./dialog.js";
import { checkbox, form, input, submit } from "./forms.js";
import { toast } from "./toast.js";
import { hint, longList, section, setting } from "./widgets.js";

const FIRST_SHOWN = 8;

/** The choice is held apart from the boxes, since a long list draws only its start. */
function listed(heading, items, chosen) {
  function row({ id, kind, text, certain }) {
    const box = checkbox(id, [h("small", t.forget.kinds[kind]), " ", text], certain);
    box.addEventListener("change", ({ target }) => chosen[target.checked ? "add" : "delete"](id));
    return h("li", box);
  }
  return items.length > 0 && section(heading(items.length), longList("ul.lines", items, row, FIRST_SHOWN));
}

async function preview({ about }) {
  const { items } = await api.post("/forget", { about, preview: true });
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
    toast(t.spoken.forgot(t.counts.both(t.counts.facts(gone.facts.length), t.counts.messages(gone.messages.length))));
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
    preview,
    setting(t.forget.name, t.forget.text),
    h("div.toolbar", subject, submit(t.forget.preview, "plain")),
  );
}
