import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { download } from "../lib/download.js";
import { joined } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { isToCome, planName, planState, planTime } from "../lib/plans.js";
import { icon } from "../parts/icons.js";
import { addPlan, openPlan } from "../parts/plan.js";
import { button, card, emptyState, hint, longList } from "../parts/widgets.js";

const FIRST_SHOWN = 10;

function planRow(plan) {
  return h(
    "li",
    h(
      "button.row.plan",
      { id: `plan-${plan.id}`, onclick: () => openPlan(plan) },
      h("span", planName(plan), plan.private && h("span.badge", icon("lock"), t.facts.private)),
      h("small", joined(planTime(plan), plan.state !== "upcoming" && planState(plan))),
    ),
  );
}

export async function plansView() {
  const plans = await api.all("/plans");
  const add = button([icon("plus"), t.facts.add], addPlan, "primary", { id: "add-plan" });
  if (!plans.length) return emptyState("clock", t.plans.empty, t.plans.emptyText, add);
  const groups = Object.groupBy(plans, (plan) => (isToCome(plan) ? plan.kind : "over"));
  groups.over?.reverse();
  const group = ([name, heading]) =>
    groups[name] &&
    card(
      heading,
      name === "reminder" && hint(t.plans.delivery),
      longList("ul.rows", groups[name], planRow, FIRST_SHOWN),
    );
  return h(
    "div.stack",
    h(
      "div.toolbar",
      button(t.plans.calendar, () => download("/plans.ics", "zhiji.ics")),
      add,
    ),
    Object.entries(t.plans.groups).map(group),
  );
}
