// Forgetting a subject: nothing is erased before the person has seen what would go.

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { date, factLabel, factValue } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { ask, openDialog } from "./dialog.js";
import { checkbox, form, input, submit } from "./forms.js";
import { toast } from "./toast.js";
import { hint, longList, section, setting } from "./widgets.js";

const FIRST_SHOWN = 8;

const listed = (heading, items, line) =>
  items.length > 0 &&
  section(
    heading(items.length),
    longList("ul.lines", items, (item) => h("li", line(item)), FIRST_SHOWN),
  );

async function preview({ about }) {
  const { facts, messages, other, similar } = await api.post("/forget", { about, preview: true });
  const heading = t.forget.heading(about);
  if (!(facts.length + messages.length + other + similar.length)) return openDialog(heading, h("p", t.forget.nothing));
  const content = [
    hint(t.forget.lead),
    listed(t.counts.facts, facts, (fact) => [h("small", factLabel(fact)), factValue(fact)]),
    listed(t.counts.messages, messages, (message) => [h("small", date(message.at)), message.text]),
    other > 0 && hint(t.forget.other(other)),
    listed(t.forget.similar, similar, (text) => text),
    similar.length > 0 && checkbox("similar", t.forget.alsoSimilar),
  ];
  async function onSubmit(values) {
    const gone = await api.post("/forget", { about, similar: Boolean(values.similar) });
    toast(t.forget.done(t.counts.facts(gone.facts.length), t.counts.messages(gone.messages.length)));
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
