// One person: their details, their growth, and the forms that change them.

import { api, path } from "../lib/api.js";
import { afterErasure } from "../lib/conversation.js";
import { h } from "../lib/dom.js";
import {
  attributeName,
  birthday,
  date,
  joined,
  localDate,
  number,
  personName,
  relationshipName,
  relationshipOptions,
  relativeDay,
} from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { measure } from "../lib/measures.js";
import { redraw } from "../lib/state.js";
import { lineChart } from "./chart.js";
import { ask, closeDialogs, confirmErasure, openDialog } from "./dialog.js";
import { field, input, select } from "./forms.js";
import { mergePerson, splitPerson } from "./identity.js";
import { actions, button, details, section } from "./widgets.js";

const UNITS = { height: "cm", weight: "kg" };

const routeOf = (person) => path`/people/${person.id}`;
const lines = (texts) => texts.length > 0 && texts.map((text) => h("p", text));

/** Only what differs is sent: an empty value would clear a detail, and a repeated one be stored again. */
const changed = (values, before = {}) =>
  Object.fromEntries(Object.entries(values).filter(([name, value]) => value !== (before[name] ?? "")));

function correctMeasurement(attribute, { id, at, text }) {
  const route = path`/measurements/${id}`;
  const content = [
    field(attributeName(attribute), input("value", { required: true, autofocus: true, value: text })),
    actions(button(t.people.removeMeasurement, () => api.delete(route).then(closeDialogs).then(redraw), "danger")),
  ];
  ask({ heading: date(at), content, advice: t.people.measureAdvice, onSubmit: (values) => api.patch(route, values) });
}

function growthChart(person, attribute) {
  const measurements = person.growth.filter((one) => one.attribute === attribute);
  const points = measurements
    .map(({ id, at, value }) => ({ id, at: Date.parse(at), value: measure(attribute, value), text: value }))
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
      points.map((point) =>
        h(
          "li",
          h(
            "button",
            { onclick: () => correctMeasurement(attribute, point) },
            `${date(point.at)}${t.colon}${point.text}`,
          ),
        ),
      ),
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
  const shown = { ...person, birthday: person?.birthday && birthday(person.birthday) };
  const text = (name, attributes) => field(attributeName(name), input(name, { value: shown[name], ...attributes }));
  const content = [
    h(
      "div.columns",
      text("name", { autofocus: true }),
      field(attributeName("relationship"), select("relationship", relationshipOptions(person?.relationship))),
    ),
    text("birthday", { placeholder: t.people.examples.birthday }),
    h("div.columns", text("phone", { type: "tel" }), text("email", { type: "email" })),
    field(t.people.addNote, input("note")),
  ];
  const onSubmit = (values) =>
    person ? api.patch(routeOf(person), changed(values, shown)) : api.post("/people", changed(values));
  ask({ heading: person ? t.edit : t.people.add, content, advice: t.people.advice, onSubmit });
}

export function openPerson(person, everyone) {
  const others = everyone.filter((other) => other !== person);
  const erase = () =>
    confirmErasure(t.people.delete(personName(person)), t.people.deleteText, () =>
      api.delete(routeOf(person)).then(() => afterErasure()),
    );
  openDialog(
    personName(person),
    details(
      [attributeName("relationship"), person.relationship && relationshipName(person.relationship)],
      [t.people.otherNames, joined(...person.other_names)],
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
      others.length > 0 && button(t.people.merge, () => mergePerson(person, others)),
      button(t.people.split, () => splitPerson(person)),
      button(t.delete, erase, "danger"),
    ),
  );
}
