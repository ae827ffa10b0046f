// Labelled controls, and forms that show their own errors.

import { h } from "../lib/dom.js";
import { describeError } from "../lib/i18n.js";
import { hint } from "./widgets.js";

export const field = (label, control, help) =>
  h("div.field", h("label", h("span", label), control), help && hint(help));

export const input = (name, attributes = {}) => h("input", { name, autocomplete: "off", ...attributes });

export const submit = (label, look = "primary") => h(`button.button.${look}`, label);

export const checkbox = (name, label, checked = false) =>
  h("label.check", input(name, { type: "checkbox", checked }), h("span", label));

/** `options` are pairs of value and label. */
export const select = (name, options, chosen, attributes = {}) =>
  h(
    "select",
    { name, ...attributes },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );

/** Radio buttons that look like pills. `options` are pairs of value and label. */
export function choices(name, legend, options, chosen, onChoose = () => {}) {
  const radio = (value) =>
    input(name, {
      type: "radio",
      id: `${name}-${value}`,
      value,
      checked: value === chosen,
      onchange: () => onChoose(value),
    });
  const pills = options.map(([value, text]) => h("label.pill", radio(value), text));
  return h("fieldset.choices", h("legend", legend), h("div.pills", pills));
}

/** A switch that springs back when the change fails. */
export function toggle(id, label, text, checked, onToggle) {
  async function onchange({ target }) {
    try {
      await onToggle(target.checked);
    } catch (error) {
      target.checked = !target.checked;
      throw error;
    }
  }
  const control = input(id, { id, type: "checkbox", role: "switch", checked, onchange });
  return h("div.setting", h("div", h("label", { for: id }, h("strong", label)), hint(text)), control);
}

/** `onSubmit` gets the values by name, with those of the button that was pressed. */
export function form(onSubmit, ...content) {
  const problem = h("p.problem", { role: "alert" });
  const element = h("form.form", { onsubmit }, content, problem);
  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    problem.textContent = "";
    try {
      await onSubmit(Object.fromEntries(new FormData(element, event.submitter)));
    } catch (error) {
      problem.textContent = describeError(error);
    } finally {
      element.ariaBusy = null;
    }
  }
  return element;
}

export function timeZoneSelect(known) {
  const chosen = known ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
  const zones = [...new Set([chosen, ...Intl.supportedValuesOf("timeZone")])].sort();
  return select(
    "timezone",
    zones.map((zone) => [zone, zone.replaceAll("_", " ")]),
    chosen,
  );
}
