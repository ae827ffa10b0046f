// Labelled controls, and forms that show their own errors.

import { fill, h } from "../lib/dom.js";
import { zoneOptions } from "../lib/zones.js";
import { hint, problem } from "./widgets.js";

const TYPING_MS = 150;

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

/** Calls `onSearch` when typing pauses. */
export function searchBox(prompt, value, onSearch) {
  let timer;
  function oninput({ target }) {
    clearTimeout(timer);
    timer = setTimeout(() => onSearch(target.value), TYPING_MS);
  }
  return input("q", { type: "search", value, maxlength: 200, "aria-label": prompt, placeholder: prompt, oninput });
}

/** Radio buttons that look like pills, and spring back when the change fails. `options` pair value and label. */
export function choices(name, legend, options, chosen, onChoose = () => {}) {
  const radios = new Map();
  async function choose(value) {
    try {
      await onChoose(value);
      chosen = value;
    } catch (error) {
      for (const [own, radio] of radios) radio.checked = own === chosen;
      throw error;
    }
  }
  const pills = options.map(([value, text]) => {
    const attributes = { type: "radio", id: `${name}-${value}`, value, checked: value === chosen };
    radios.set(value, input(name, { ...attributes, onchange: () => choose(value) }));
    return h("label.pill", radios.get(value), text);
  });
  return h("fieldset.choices", h("legend", legend), h("div.pills", pills));
}

/** A switch that springs back when the change fails. */
export function toggle(id, label, text, checked, onToggle) {
  async function onchange({ target }) {
    const isOn = target.checked;
    try {
      await onToggle(isOn);
    } catch (error) {
      target.checked = !isOn;
      throw error;
    }
  }
  const control = input(id, { id, type: "checkbox", role: "switch", checked, onchange });
  return h("div.setting", h("div", h("label", { for: id }, h("strong", label)), hint(text)), control);
}

/** `onSubmit` gets the values by name, with those of the button that was pressed. */
export function form(onSubmit, ...content) {
  const alert = h("div.problem", { role: "alert" });
  const element = h("form.form", { onsubmit }, content, alert);
  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    fill(alert);
    try {
      await onSubmit(Object.fromEntries(new FormData(element, event.submitter)));
    } catch (error) {
      fill(alert, problem(error, element.dataset.advice));
    } finally {
      element.ariaBusy = null;
    }
  }
  return element;
}

/** `advice` is shown when the server finds a value of the form unusable. */
export function advised(advice, element) {
  if (advice) element.dataset.advice = advice;
  return element;
}

export function timeZoneSelect(known) {
  const chosen = known ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
  return select("timezone", zoneOptions(chosen), chosen);
}
