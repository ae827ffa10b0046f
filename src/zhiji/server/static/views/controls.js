import { api } from "../lib/api.js";
import { afterErasure } from "../lib/conversation.js";
import { h, live, watching } from "../lib/dom.js";
import { download } from "../lib/download.js";
import { t } from "../lib/i18n.js";
import { signOut } from "../lib/key.js";
import { redraw, refreshMe, state } from "../lib/state.js";
import { languageChoice, themeChoice } from "../parts/appearance.js";
import { checkInSettings } from "../parts/checkin-settings.js";
import { ask, confirmErasure } from "../parts/dialog.js";
import { eraseEverything } from "../parts/erase.js";
import { forgetForm } from "../parts/forget.js";
import { checkbox, toggle } from "../parts/forms.js";
import { importSetting } from "../parts/import.js";
import { modelForm } from "../parts/model.js";
import { spacesCard, titleInSpace } from "../parts/spaces.js";
import { toast } from "../parts/toast.js";
import { button, card, hint, setting } from "../parts/widgets.js";

/** It follows a change made elsewhere, and leaves the rest of the view as it was typed. */
function learningSwitch() {
  const setLearning = (isOn) => api.post(isOn ? "/resume" : "/pause").then(refreshMe);
  const element = toggle("learning", t.controls.learn, t.controls.learnText, state.me.standing.learning, setLearning);
  return watching(element, "me", () => (element.querySelector("input").checked = state.me.standing.learning));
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

const rereadSetting = () =>
  state.me.standing.learning &&
  setting(t.data.reread, t.data.rereadText, button(t.data.rereadButton, reread, "plain", { id: "reread" }));

function clearHistory() {
  async function clear() {
    await api.delete("/messages");
    afterErasure();
    toast(t.data.cleared);
  }
  confirmErasure(t.data.clear, t.data.clearText, clear);
}

async function modelCard() {
  const form = await modelForm(() => redraw().then(() => toast(t.saved)));
  return card(t.model.heading, hint(t.model.lead), form);
}

export async function controlsView() {
  const { operator, model_connected } = state.me;
  const [model, checkIns] = await Promise.all([operator && modelCard(), checkInSettings()]);
  return h(
    "div.page",
    h("header", titleInSpace(t.nav.controls), hint(t.controls.lead)),
    !model_connected && model,
    card(t.controls.memory, learningSwitch(), forgetForm()),
    card(t.checkins.heading, checkIns),
    spacesCard(),
    card(
      t.data.heading,
      importSetting(),
      live(h("div.optional"), "me", rereadSetting),
      setting(
        t.data.export,
        t.data.exportText,
        button(t.data.download, () => download("/export", "zhiji-export.json")),
      ),
      setting(t.data.clear, t.data.clearText, button(t.data.clearButton, clearHistory, "danger", { id: "clear" })),
      setting(t.data.erase, t.data.eraseText, button(t.data.eraseButton, eraseEverything, "danger")),
    ),
    model_connected && model,
    card(
      t.appearance.heading,
      languageChoice(),
      themeChoice(),
      setting(t.controls.signedIn, t.controls.signedInText, button(t.controls.signOut, signOut)),
    ),
  );
}
