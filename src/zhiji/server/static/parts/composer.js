import { fill, h } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { state } from "../lib/state.js";
import { icon } from "./icons.js";

// Safari ends the composition before the Enter that ends it, and marks that key only by this code.
const IME_KEY_CODE = 229;

/** `send(text, signal)` throws only when the message was not taken, and the text is then put back. */
export function composer(send) {
  const hasKeyboard = matchMedia("(pointer: fine)").matches;
  const attributes = { id: "message", rows: 1, "aria-label": t.chat.message, placeholder: t.chat.placeholder };
  const box = h(
    "textarea",
    { ...attributes, autofocus: hasKeyboard, onkeydown, oninput: () => write(box.value) },
    state.draft,
  );
  const control = h("button.button.round.primary");
  const element = h("form.composer", { onsubmit }, box, control);
  let sending = null;

  function write(text) {
    state.draft = text;
    if (box.value !== text) box.value = text;
  }

  function setSending(controller) {
    sending = controller;
    control.ariaLabel = sending ? t.chat.stop : t.chat.send;
    fill(control, icon(sending ? "stop" : "send"));
  }

  function onkeydown(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === IME_KEY_CODE) return;
    event.preventDefault();
    if (!sending) element.requestSubmit();
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (sending) return sending.abort();
    const text = box.value.trim();
    if (!text) return;
    write("");
    setSending(new AbortController());
    try {
      await send(text, sending.signal);
    } catch (error) {
      write(`${text}\n${box.value}`.trim());
      throw error;
    } finally {
      setSending(null);
    }
  }

  function suggest(text) {
    write(text.replace("…", ""));
    box.focus();
  }

  setSending(null);
  return { element, suggest };
}
