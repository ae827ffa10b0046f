import { h } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { redraw } from "../lib/state.js";
import { advised, form, submit } from "./forms.js";
import { actions, button, iconButton } from "./widgets.js";

const FOCUSABLE = "a[href], button, input, select, textarea, summary, [tabindex='0']";

/** A modal dialog makes the page inert, but would still let Tab leave for the browser's toolbar. */
function keepFocus(event) {
  if (event.key !== "Tab") return;
  const stops = [...event.currentTarget.querySelectorAll(FOCUSABLE)].filter((stop) => stop.checkVisibility());
  const [edge, other] = event.shiftKey ? [stops[0], stops.at(-1)] : [stops.at(-1), stops[0]];
  if (document.activeElement !== edge) return;
  event.preventDefault();
  other.focus();
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

export function openDialog(heading, ...content) {
  const dialog = h(
    "dialog",
    { "aria-label": heading, onkeydown: keepFocus, onclose: () => dialog.remove() },
    h(
      "header",
      h("h2", heading),
      iconButton("close", t.close, () => dialog.close()),
    ),
    h("div.stack", content),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A form in a dialog. Once `onSubmit` succeeds, dialogs close and the view is drawn again. */
export function ask({ heading, content, verb = t.save, look, advice, onSubmit }) {
  async function finish(values) {
    await onSubmit(values);
    closeDialogs();
    await redraw();
  }
  const buttons = actions(
    button(t.cancel, () => dialog.close()),
    submit(verb, look),
  );
  const dialog = openDialog(heading, advised(advice, form(finish, content, buttons)));
}

/** Asks before something that cannot be undone. */
export const confirmErasure = (heading, text, onSubmit) =>
  ask({ heading, content: h("p", text), verb: t.delete, look: "danger", onSubmit });
