import { ApiError, identify } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { signIn } from "../lib/key.js";
import { redraw } from "../lib/state.js";
import { languageChoice } from "../parts/appearance.js";
import { field, form, input, submit } from "../parts/forms.js";
import { hint, logo, title } from "../parts/widgets.js";

/** A key that does not work replaces none that does. */
export async function tryKey(key) {
  if (!(await identify(key)).user) throw new ApiError({ code: "application_key", message: "" });
  signIn(key);
}

/** `refusal` says why the last key did not work. */
export function signInView(refusal) {
  const key = input("key", { type: "password", required: true, autofocus: true });
  const problem = refusal && h("p.problem", { role: "alert" }, refusal);
  async function onSubmit() {
    if (problem) problem.remove();
    await tryKey(key.value.trim().split("#key=").at(-1)); // The whole link may be pasted.
    await redraw();
  }
  return h(
    "main.solo",
    h("header", logo(), languageChoice()),
    title(t.signIn.title),
    hint(t.signIn.lead),
    problem,
    h("div.card", form(onSubmit, field(t.signIn.key, key, t.signIn.help), submit(t.signIn.enter))),
  );
}
