import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { birthday, capitalised, joined, localDate, personName, relationshipName, relativeDay } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { icon } from "../parts/icons.js";
import { editPerson, openPerson } from "../parts/person.js";
import { button, card, emptyState, hint, longList } from "../parts/widgets.js";

const BIRTHDAY_DAYS = 60;

function birthdayRow({ on, person }) {
  return h(
    "li.setting",
    h("strong", person ? personName(person) : t.chat.you),
    hint(capitalised(relativeDay(localDate(on)))),
  );
}

function personTile(person, everyone) {
  const name = personName(person);
  const relationship = person.name && person.relationship && relationshipName(person.relationship);
  return h(
    "li",
    h(
      "button.card.person",
      { id: `person-${person.id}`, onclick: () => openPerson(person, everyone) },
      h("span.avatar", { "aria-hidden": true }, [...name][0]),
      h("span", h("strong", name), h("small", joined(relationship, person.birthday && birthday(person.birthday)))),
    ),
  );
}

export async function peopleView() {
  const [people, birthdays] = await Promise.all([api.all("/people"), api.all("/birthdays", { days: BIRTHDAY_DAYS })]);
  const add = button([icon("plus"), t.people.add], () => editPerson(), "primary", { id: "add-person" });
  return h(
    "div.stack",
    birthdays.length > 0 && card(t.people.birthdays, longList("ul.rows", birthdays, birthdayRow, 5)),
    people.length
      ? [
          h("div.toolbar", h("h2", t.people.heading), add),
          longList("ul.people", people, (person) => personTile(person, people)),
        ]
      : emptyState("heart", t.people.empty, t.people.emptyText, add),
  );
}
