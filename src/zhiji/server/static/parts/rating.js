import { api, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { openDialog } from "./dialog.js";
import { choices, form, submit } from "./forms.js";
import { actions, button, hint, iconButton } from "./widgets.js";

const SCALE = [1, 2, 3, 4, 5];
const [WORST, MIDDLE, BEST] = [1, 3, 5];

/** Thumbs for the overall score, and a dialog for each aspect. */
export function ratingButtons(reply) {
  const route = path`/messages/${reply.id}/rating`;
  const up = iconButton("up", t.rating.good, () => press(up, BEST));
  const down = iconButton("down", t.rating.poor, () => press(down, WORST));

  function show(scores) {
    reply.scores = scores;
    up.ariaPressed = scores.overall > MIDDLE;
    down.ariaPressed = scores.overall < MIDDLE;
  }

  async function press(thumb, overall) {
    const answer = await (thumb.ariaPressed === "true" ? api.delete(route) : api.put(route, { overall }));
    show(answer.scores ?? {});
  }

  function rateInDetail() {
    const options = SCALE.map((score) => [score, score]);
    const aspects = Object.entries(t.rating.aspects).map(([name, label]) =>
      choices(name, label, options, reply.scores[name]),
    );
    async function onSubmit(values) {
      const given = Object.entries(values).map(([name, score]) => [name, Number(score)]);
      if (given.length) show((await api.put(route, Object.fromEntries(given))).scores);
      dialog.close();
    }
    const dialog = openDialog(t.rating.heading, form(onSubmit, hint(t.rating.scale), aspects, actions(submit(t.save))));
  }

  show(reply.scores ?? {});
  return h("span.rating", up, down, button(t.rating.more, rateInDetail, "quiet"));
}
