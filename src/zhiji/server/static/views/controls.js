import { api, dropKey } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { dropChat, redraw, state } from "../lib/state.js";
import { languageChoice, themeChoice } from "../parts/appearance.js";
import { checkInSettings } from "../parts/checkin-settings.js";
import { ask, confirmErasure } from "../parts/dialog.js";
import { forgetForm } from "../parts/forget.js";
import { checkbox, toggle } from "../parts/forms.js";
import { importSetting } from "../parts/import.js";
import { modelForm } from "../parts/model.js";
import { toast } from "../parts/toast.js";
import { button, card, hint, setting, title } from "../parts/widgets.js";

const DOWNLOAD_MS = 60_000;

async function setLearning(isOn) {
  if (isOn) await api.put("/consent", { given: true });
  await api.post(isOn ? "/resume" : "/pause");
  await redraw();
}

async function download() {
  const href = URL.createObjectURL(await api.blob("/export"));
  h("a", { href, download: "zhiji-export.json" }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

async function reread() {
  const tokens = state.me.model_connected ? (await api.get("/reread/estimate")).tokens : 0;
  const withModel = tokens > 0 && checkbox("with_model", t.data.rereadWithModel(tokens));
  async function onSubmit() {
    const done = await api.post("/reread", { with_model: withModel && withModel.control.checked });
    toast(t.data.rereadDone(done.added, done.removed));
  }
  ask({ heading: t.data.reread, content: [h("p", t.data.rereadText), withModel], verb: t.data.rereadButton, onSubmit });
}

function clearHistory() {
  const clear = () => api.delete("/messages").then(() => toast(t.data.cleared));
  confirmErasure(t.data.clear, t.data.clearText, clear);
}

function eraseEverything() {
  const understood = checkbox("understood", t.data.understood);
  understood.control.required = true;
  async function onSubmit() {
    await api.post("/erase");
    dropChat();
    toast(t.data.erased);
  }
  ask({
    heading: t.data.erase,
    content: [h("p", t.data.eraseText), understood],
    verb: t.data.erase,
    look: "danger",
    onSubmit,
  });
}

function signOut() {
  dropKey();
  location.replace(location.pathname); // A fresh page holds nothing of this person's.
}

async function modelCard() {
  const form = await modelForm(() => redraw().then(() => toast(t.saved)));
  return card(t.model.heading, hint(t.model.lead), form);
}

export async function controlsView() {
  const { operator, model_connected, standing } = state.me;
  const [model, checkIns] = await Promise.all([operator && modelCard(), checkInSettings()]);
  return h(
    "div.page",
    h("header", title(t.nav.controls), hint(t.controls.lead)),
    !model_connected && model,
    card(
      t.controls.memory,
      toggle("learning", t.controls.learn, t.controls.learnText, standing.learning, setLearning),
      forgetForm(),
    ),
    card(t.checkins.heading, checkIns),
    card(
      t.data.heading,
      importSetting(),
      standing.learning && setting(t.data.reread, t.data.rereadText, button(t.data.rereadButton, reread)),
      setting(t.data.export, t.data.exportText, button(t.data.download, download)),
      setting(t.data.clear, t.data.clearText, button(t.data.clearButton, clearHistory, "danger", { id: "clear" })),
      setting(t.data.erase, t.data.eraseText, button(t.data.eraseButton, eraseEverything, "danger")),
    ),
    model_connected && model,
    card(
      t.appearance.heading,
      h("div.columns", languageChoice(), themeChoice()),
      setting(t.controls.signedIn, t.controls.signedInText, button(t.controls.signOut, signOut)),
    ),
  );
}
