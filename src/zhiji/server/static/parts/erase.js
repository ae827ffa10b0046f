import { api } from "../lib/api.js";
import { afterErasure } from "../lib/conversation.js";
import { h } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { ask } from "./dialog.js";
import { checkbox } from "./forms.js";
import { toast } from "./toast.js";

export function eraseEverything() {
  const understood = checkbox("understood", t.data.understood);
  understood.control.required = true;
  async function onSubmit() {
    await api.post("/erase");
    afterErasure();
    toast(t.data.erased);
  }
  const content = [h("p", t.data.eraseText), understood];
  ask({ heading: t.data.erase, content, verb: t.data.erase, look: "danger", onSubmit });
}
