import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { date, localDate, topicName } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { redraw } from "../lib/state.js";
import { form, input, submit } from "../parts/forms.js";
import { actions, button, card, hint, longList } from "../parts/widgets.js";

const FIRST_SHOWN = 10;

const change = (route, topic) => api.post(route, { topic }).then(redraw);

const topicButton = (label, route, topic) =>
  button(label, () => change(route, topic), "quiet", { "aria-label": `${label}${t.colon}${topicName(topic)}` });

function topicForm(id, route, prompt, verb) {
  const topic = input("topic", { id, required: true, "aria-label": prompt, placeholder: prompt });
  return form((values) => change(route, values.topic), h("div.toolbar", topic, submit(verb, "plain")));
}

function interestRow({ topic, category, score }) {
  return h(
    "li.setting.interest",
    h("div", h("strong", topicName(topic)), h("small", t.interests.categories[category] ?? category)),
    h("progress", { value: score, "aria-label": t.interests.strength }),
    actions(
      topicButton(t.interests.rest, "/interests/rest", topic),
      topicButton(t.interests.avoid, "/interests/ban", topic),
      topicButton(t.interests.remove, "/interests/remove", topic),
    ),
  );
}

function avoidedRow({ topic, banned, retry_after }) {
  const term = banned ? t.interests.never : t.interests.until(date(localDate(retry_after)));
  return h(
    "li.setting",
    h("div", h("strong", topicName(topic)), h("small", term)),
    topicButton(t.interests.allow, "/interests/allow", topic),
  );
}

export async function interestsView() {
  const isAvoided = (interest) => interest.banned || interest.retry_after;
  const { liked, avoided } = Object.groupBy(await api.all("/interests"), (one) =>
    isAvoided(one) ? "avoided" : "liked",
  );
  return h(
    "div.stack",
    card(
      t.interests.heading,
      liked ? longList("ul.rows", liked, interestRow, FIRST_SHOWN) : hint(t.interests.empty),
      topicForm("new-interest", "/interests", t.interests.prompt, t.interests.add),
    ),
    card(
      t.interests.avoided,
      avoided ? longList("ul.rows", avoided, avoidedRow, FIRST_SHOWN) : hint(t.interests.noneAvoided),
      topicForm("new-avoided", "/interests/ban", t.interests.avoidPrompt, t.interests.avoid),
    ),
  );
}
