// One person: their details, their growth, and the forms that change them.

import { api, path } from "../lib/api.js";
import { afterErasure } from "../lib/conversation.js";
import { h } from "../lib/dom.js";
import {
  attributeName,
  birthday,
  date,
  localDate,
  number,
  personName,
  relationshipName,
  relativeDay,
} from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { measure } from "../lib/measures.js";
import { state } from "../lib/state.js";
import { lineChart } from "./chart.js";
import { ask, confirmErasure, openDialog } from "./dialog.js";
import { field, input, select } from "./forms.js";
import { actions, button, details, section } from "./widgets.js";

const UNITS = { height: "cm", weight: "kg" };

const routeOf = (person) => path`/people/${person.id}`;
const lines = (texts) => texts.length > 0 && texts.map((text) => h("p", text));

/** Only what differs is sent: an empty value would clear a detail, and a repeated one be stored again. */
const changed = (values, before = {}) =>
  Object.fromEntries(Object.entries(values).filter(([name, value]) => value !== (before[name] ?? "")));

function growthChart(person, attribute) {
  const measurements = person.growth.filter((one) => one.attribute === attribute);
  const points = measurements
    .map(({ at, value }) => ({ at: Date.parse(at), value: measure(attribute, value), text: value }))
    .sort((a, b) => a.at - b.at);
  if (!points.length) return null;
  const drawn = points.filter((point) => point.value);
  const values = drawn.map((point) => point.value);
  const [low, high] = [Math.floor(Math.min(...values)), Math.floor(Math.max(...values)) + 1];
  const step = Math.ceil((high - low) / 2);
  const ticks = [low, low + step, low + 2 * step].map((value) => [value, `${number(value)} ${UNITS[attribute]}`]);
  return section(
    attributeName(attribute),
    drawn.length > 1 && lineChart(attributeName(attribute), drawn, ticks),
    h(
      "ul.tags",
      points.map(({ at, text }) => h("li", `${date(at)}${t.colon}${text}`)),
    ),
  );
}

function addMeasurement(person) {
  const content = [
    h(
      "div.columns",
      Object.keys(UNITS).map((name) =>
        field(attributeName(name), input(name, { placeholder: t.people.examples[name] })),
      ),
    ),
    field(t.people.measuredOn, input("day", { type: "date" }), t.people.measuredHelp),
  ];
  const onSubmit = ({ day, ...values }) =>
    api.patch(routeOf(person), { ...changed(values), at: day ? localDate(day) : null });
  ask({ heading: t.people.measure, content, advice: t.people.measureAdvice, onSubmit });
}

export function editPerson(person) {
  const relationships = new Set([person?.relationship ?? "", "", ...Object.keys(state.labels.relationships)]);
  const options = [...relationships].map((name) => [name, relationshipName(name)]);
  const shown = { ...person, birthday: person?.birthday && birthday(person.birthday) };
  const text = (name, attributes) => field(attributeName(name), input(name, { value: shown[name], ...attributes }));
  const content = [
    h(
      "div.columns",
      text("name", { autofocus: true }),
      field(attributeName("relationship"), select("relationship", options)),
    ),
    text("birthday", { placeholder: t.people.examples.birthday }),
    h("div.columns", text("phone", { type: "tel" }), text("email", { type: "email" })),
    field(t.people.addNote, input("note")),
  ];
  const onSubmit = (values) =>
    person ? api.patch(routeOf(person), changed(values, shown)) : api.post("/people", changed(values));
  ask({ heading: person ? t.edit : t.people.add, content, advice: t.people.advice, onSubmit });
}

export function openPerson(person) {
  const erase = () =>
    confirmErasure(t.people.delete(personName(person)), t.people.deleteText, () =>
      api.delete(routeOf(person)).then(() => afterErasure()),
    );
  openDialog(
    personName(person),
    details(
      [attributeName("relationship"), person.relationship && relationshipName(person.relationship)],
      [attributeName("birthday"), person.birthday && birthday(person.birthday)],
      [attributeName("phone"), person.phone],
      [attributeName("email"), person.email],
      [t.people.lastContact, person.last_contact && relativeDay(person.last_contact)],
      [attributeName("health_concerns"), lines(person.health_notes)],
      [t.people.notes, lines(person.notes)],
    ),
    Object.keys(UNITS).map((attribute) => growthChart(person, attribute)),
    actions(
      button(t.edit, () => editPerson(person)),
      button(t.people.measure, () => addMeasurement(person)),
      button(t.delete, erase, "danger"),
    ),
  );
}
