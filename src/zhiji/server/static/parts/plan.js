// One event, goal or reminder, and the forms that change it.

import { api, path } from "../lib/api.js";
import { afterErasure } from "../lib/conversation.js";
import { t } from "../lib/i18n.js";
import { isToCome, planName, planState, planTime } from "../lib/plans.js";
import { redraw } from "../lib/state.js";
import { ask, closeDialogs, confirmErasure, openDialog } from "./dialog.js";
import { choices, field, input } from "./forms.js";
import { actions, button, details } from "./widgets.js";

const whatField = (value) => field(t.plans.what, input("text", { required: true, autofocus: true, value }));
const whenField = (help) => field(t.plans.when, input("when", { placeholder: t.plans.example }), help);

export function addPlan() {
  const content = [choices("kind", t.facts.kind, Object.entries(t.plans.kinds), "reminder"), whatField(), whenField()];
  const onSubmit = ({ when, ...values }) => api.post("/plans", { ...values, when: when.trim() || null });
  ask({ heading: t.plans.add, content, advice: t.plans.advice, onSubmit });
}

function editPlan(plan, route) {
  const onSubmit = ({ text, when }) =>
    api.patch(route, { text: text === plan.text ? null : text, when: when.trim() || null });
  ask({
    heading: t.edit,
    content: [whatField(plan.text), whenField(t.plans.whenHelp)],
    advice: t.plans.advice,
    onSubmit,
  });
}

export function openPlan(plan) {
  const route = path`/plans/${plan.id}`;
  const erase = () => api.delete(route).then(() => afterErasure());
  const stateButton = (state) =>
    button(t.plans.actions[state], () => api.patch(route, { state }).then(closeDialogs).then(redraw));
  const states = isToCome(plan) ? ["done", "called_off"] : plan.state === "called_off" ? ["upcoming"] : [];
  openDialog(
    planName(plan),
    details([t.facts.kind, t.plans.kinds[plan.kind]], [t.plans.when, planTime(plan)], [t.plans.state, planState(plan)]),
    actions(
      button(t.edit, () => editPlan(plan, route)),
      states.map(stateButton),
      button(t.delete, () => confirmErasure(t.plans.delete, t.facts.deleteText, erase), "danger"),
    ),
  );
}
