// Putting right who is who: two entries for one person, or one for two.

import { api, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { attributeName, factValue, joined, personName, relationshipName, relationshipOptions } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { ask } from "./dialog.js";
import { checkbox, field, input, select } from "./forms.js";
import { hint, section } from "./widgets.js";

const inFull = ({ name, relationship }) => joined(name, relationship && relationshipName(relationship));

export function mergePerson(person, others) {
  const options = [["", ""], ...others.map((other) => [other.id, inFull(other)])];
  const content = field(
    t.people.sameAs(personName(person)),
    select("into", options, "", { required: true, autofocus: true }),
    t.people.mergeText,
  );
  const onSubmit = (values) => api.post(path`/people/${person.id}/merge`, values);
  ask({ heading: t.people.merge, content, verb: t.people.merge, onSubmit });
}

export async function splitPerson(person) {
  const facts = (await api.all("/memory/facts")).filter((fact) => fact.person_id === person.id);
  const row = (fact) => h("li", checkbox(fact.id, `${attributeName(fact.attribute)}${t.colon}${factValue(fact)}`));
  const content = [
    hint(t.people.splitText),
    h(
      "div.columns",
      field(attributeName("name"), input("name", { value: person.name, autofocus: true })),
      field(attributeName("relationship"), select("relationship", relationshipOptions())),
    ),
    facts.length > 0 && section(t.people.theirs, h("ul.lines", facts.map(row))),
  ];
  const onSubmit = ({ name, relationship, ...ticked }) =>
    api.post(path`/people/${person.id}/split`, { name, relationship, facts: Object.keys(ticked) });
  ask({ heading: t.people.split, content, verb: t.people.split, advice: t.people.splitAdvice, onSubmit });
}
