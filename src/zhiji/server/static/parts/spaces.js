// Spaces: which one this is, going to another, and making, changing and deleting them.

import { api, path } from "../lib/api.js";
import { afterErasure } from "../lib/conversation.js";
import { h } from "../lib/dom.js";
import { amount, joined, spaceName } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { DEFAULT_SPACE, spaceAddress } from "../lib/space.js";
import { state } from "../lib/state.js";
import { ask, confirmErasure, openDialog } from "./dialog.js";
import { field, input } from "./forms.js";
import { actions, button, card, hint, title } from "./widgets.js";

const personaField = (text) =>
  field(
    t.spaces.persona,
    h("textarea", { name: "persona", placeholder: t.spaces.example }, text),
    t.spaces.personaText,
  );

function spaceLink(space) {
  const attributes = { href: spaceAddress(space.name), "aria-current": space.name === state.me.space };
  return h("a.row", attributes, h("strong", spaceName(space.name)), h("small", joined(space.persona, amount(space))));
}

/** A view's title. With more than one space, it says which this is and leads to the others. */
export function titleInSpace(text) {
  const { space, space_fixed: isFixed } = state.me;
  const choose = () =>
    openDialog(
      t.spaces.heading,
      h(
        "ul.conversations",
        state.spaces.map((one) => h("li", spaceLink(one))),
      ),
    );
  const label = `${t.spaces.space}${t.colon}${spaceName(space)}`;
  const name = h("span.summary", spaceName(space));
  const mark = isFixed ? h("span.badge", name) : button(name, choose, "plain", { "aria-label": label });
  return h("div.titled", title(text), (state.spaces.length > 1 || space !== DEFAULT_SPACE) && mark);
}

function addSpace() {
  const content = [
    field(t.spaces.name, input("name", { required: true, autofocus: true, pattern: "[^\\/]*[^\\/.\\s][^\\/]*" })),
    personaField(),
  ];
  async function onSubmit({ name, persona }) {
    const known = state.spaces.find((space) => space.name === name.trim().toLowerCase());
    const space = await api.put(path`/spaces/${name.trim()}`, { persona: persona || known?.persona });
    location.assign(spaceAddress(space.name));
  }
  ask({ heading: t.spaces.add, content, advice: t.spaces.advice, onSubmit });
}

function spaceRow(space) {
  const [route, name] = [path`/spaces/${space.name}`, spaceName(space.name)];
  const edit = () =>
    ask({ heading: name, content: personaField(space.persona), onSubmit: (values) => api.put(route, values) });
  async function erase() {
    await api.delete(route);
    afterErasure();
    if (space.name === state.me.space) location.assign(spaceAddress(DEFAULT_SPACE));
  }
  const action = (label, onPress) => button(label, onPress, "quiet", { "aria-label": `${label}${t.colon}${name}` });
  return h(
    "li.setting",
    spaceLink(space),
    action(t.edit, edit),
    space.name !== DEFAULT_SPACE &&
      action(t.delete, () => confirmErasure(t.people.delete(name), t.spaces.deleteText, erase)),
  );
}

export const spacesCard = () =>
  !state.me.space_fixed &&
  card(
    t.spaces.heading,
    hint(t.spaces.lead),
    h("ul.rows.spaces", state.spaces.map(spaceRow)),
    actions(button(t.spaces.add, addSpace)),
  );
