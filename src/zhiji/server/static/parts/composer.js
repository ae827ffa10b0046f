import { fill, h, watching } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { icon } from "./icons.js";

// Safari ends the composition before the Enter that ends it, and marks that key only by this code.
const IME_KEY_CODE = 229;

export function composer(conversation) {
  const box = h("textarea", {
    id: "message",
    rows: 1,
    "aria-label": t.chat.message,
    placeholder: t.chat.placeholder,
    autocomplete: "off",
    autofocus: matchMedia("(pointer: fine)").matches, // On a phone it would raise the keyboard.
    onkeydown,
    oninput: () => (conversation.draft = box.value),
  });
  const control = h("button.button.round.primary");
  const element = h("form.composer", { onsubmit }, box, control);

  function update() {
    if (box.value !== conversation.draft) box.value = conversation.draft;
    const [label, picture] = conversation.isWriting ? [t.chat.stop, "stop"] : [t.chat.send, "send"];
    if (control.ariaLabel !== label) fill(control, icon(picture)).ariaLabel = label;
  }

  function onkeydown(event) {
    if (event.isComposing || event.keyCode === IME_KEY_CODE) return;
    if (event.key === "Escape") conversation.stop();
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    if (!conversation.isWriting) element.requestSubmit();
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (conversation.isWriting) return conversation.stop();
    const text = box.value.trim();
    if (!text) return;
    conversation.draft = "";
    await conversation.send(text);
  }

  function suggest(text) {
    conversation.draft = text.replace("…", "");
    update();
    box.focus();
  }

  update();
  return { element: watching(element, "chat", update), suggest };
}
