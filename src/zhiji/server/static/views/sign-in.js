import { setKey } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { redraw } from "../lib/state.js";
import { languageChoice } from "../parts/appearance.js";
import { field, form, input, submit } from "../parts/forms.js";
import { hint, logo, title } from "../parts/widgets.js";

function signIn({ key }) {
  setKey(key.trim().split("#key=").at(-1)); // The whole link may be pasted.
  return redraw();
}

export function signInView(problem) {
  const key = input("key", { type: "password", required: true, autofocus: true });
  return h(
    "main.solo",
    h("header", logo(), languageChoice()),
    title(t.signIn.title),
    hint(t.signIn.lead),
    problem && h("p.problem", { role: "alert" }, problem),
    h("div.card", form(signIn, field(t.signIn.key, key, t.signIn.help), submit(t.signIn.enter))),
  );
}
