// Small pieces that several views use.

import { fill, h } from "../lib/dom.js";
import { describeError, t } from "../lib/i18n.js";
import { icon } from "./icons.js";

const BATCH = 50;

/** Ignores clicks until `action` has finished. `disabled` would do that too, but drops the keyboard's focus. */
function once(action) {
  return async ({ currentTarget: control }) => {
    if (control.ariaBusy) return;
    control.ariaBusy = "true";
    try {
      await action();
    } finally {
      control.ariaBusy = null;
    }
  };
}

/** `look` is "plain", "primary", "danger" or "quiet". */
export const button = (label, action, look = "plain", attributes = {}) =>
  h(`button.button.${look}`, { type: "button", onclick: once(action), ...attributes }, label);

export const iconButton = (name, label, action) =>
  button(icon(name), action, "round", { "aria-label": label, title: label });

export const actions = (...buttons) => h("div.actions", buttons);
export const hint = (...text) => h("p.hint", text);
export const title = (text) => h("h1", { tabindex: -1 }, text);
export const logo = () => h("img.logo", { src: "icon.svg", alt: "" });
export const card = (heading, ...content) => h("section.card", h("h2", heading), content);
export const section = (heading, ...content) => h("section.section", h("h3", heading), content);

/** What went wrong, with the server's own words folded away. */
export function problem(error, advice) {
  const { summary, detail } = describeError(error, advice);
  return [h("p", summary), detail && technical(h("p", detail))];
}

export const technical = (...content) =>
  h("details.technical", h("summary", t.technical), h("div", { lang: "en" }, content));

export const emptyState = (picture, heading, text, action) =>
  h("div.empty", icon(picture), h("h2", heading), hint(text), action);

/** A name and an explanation, with their control beside them. */
export const setting = (name, text, control) => h("div.setting", h("div", h("strong", name), hint(text)), control);

/** Leaves out the pairs that have no value. */
export const details = (...pairs) =>
  h(
    "dl.details",
    pairs.filter(([, value]) => value).map(([name, value]) => [h("dt", name), h("dd", value)]),
  );

/** A list that shows `first` items, and more on request. */
export function longList(selector, items, row, first = BATCH) {
  const [list, footer] = [h(selector), h("div.more")];
  function show(count) {
    const rows = items.slice(list.children.length, list.children.length + count).map(row);
    list.append(...rows);
    const left = items.length - list.children.length;
    fill(
      footer,
      left > 0 && button(t.showMore(left), () => show(BATCH).querySelector("a, button, input")?.focus(), "quiet"),
    );
    return rows[0];
  }
  show(first);
  return [list, footer];
}
