// The first visit: what is kept and where, consent, and for the operator a chat model.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { redraw, state } from "../lib/state.js";
import { languageChoice } from "../parts/appearance.js";
import { checkbox, field, form, submit, timeZoneSelect } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { modelForm } from "../parts/model.js";
import { actions, button, hint, logo, title } from "../parts/widgets.js";

const promise = (picture, [heading, text], extra) =>
  h("li", icon(picture), h("div", h("h2", heading), hint(text), extra));

async function agree({ timezone, checkins }) {
  await api.post("/resume"); // Asking to be remembered is consent.
  await api.patch("/checkins", { timezone, enabled: Boolean(checkins) });
}

async function offerModel(screen) {
  if (!state.me.operator || state.me.model_connected) return redraw();
  const heading = title(t.model.heading);
  const connection = h("div.card", await modelForm(redraw));
  fill(screen, h("header", logo()), heading, hint(t.model.lead), connection, button(t.welcome.later, redraw, "quiet"));
  heading.focus();
}

export function welcomeView() {
  const { store, standing } = state.me;
  const decline = () => api.put("/consent", { given: false }).then(() => offerModel(screen));
  const consent = form(
    (values) => agree(values).then(() => offerModel(screen)),
    field(t.checkins.timezone, timeZoneSelect(standing.timezone)),
    checkbox("checkins", t.welcome.checkins),
    actions(submit(t.welcome.agree), button(t.welcome.decline, decline)),
  );
  const screen = h(
    "main.solo",
    h("header", logo(), languageChoice()),
    title(t.welcome.title),
    h(
      "ul.promises",
      promise("leaf", t.welcome.what),
      promise("lock", t.welcome.where, store && h("code", store)),
      promise("sliders", t.welcome.yours),
    ),
    h("div.card", consent),
  );
  return screen;
}
