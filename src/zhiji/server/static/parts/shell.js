// The frame around every view: a side bar, or on a phone a tab bar.

import { h, live, watching } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { redraw, state } from "../lib/state.js";
import { icon } from "./icons.js";
import { titleInSpace } from "./spaces.js";
import { hint, logo } from "./widgets.js";

const ABOUT = ["facts", "people", "plans", "interests", "mood", "preferences"];

const link = (route, isCurrent, ...content) =>
  h("a", { href: `#/${route}`, "aria-current": isCurrent ? "page" : null }, content);

function about(route, view) {
  const tabs = ABOUT.map((name) => link(name, name === route, t.nav[name]));
  const navigation = h("nav.tabs", { "aria-label": t.nav.about }, tabs);
  const page = h("div.page", h("header", titleInSpace(t.nav.about), hint(t.aboutLead)), navigation, view);
  return watching(page, "erased", redraw);
}

export function shell(route, view) {
  const isAbout = ABOUT.includes(route);
  const unwritable = () => !state.me.store_writable && route !== "chat" && t.unwritable; // The chat has its own notices.
  const unread = () => state.unread && h("span.unread", { role: "img", "aria-label": t.chat.unread });
  const standing = () => [icon("lock"), state.me.standing.learning ? t.nav.learning : t.nav.notLearning];
  return h(
    "div.shell",
    h(
      "nav.rail",
      { "aria-label": t.name },
      h("div.brand", logo(), t.name),
      link("chat", route === "chat", icon("chat"), t.nav.chat, live(h("span.marks"), "me", unread)),
      link("facts", isAbout, icon("person"), t.nav.about),
      link("controls", route === "controls", icon("sliders"), t.nav.controls),
      live(h("p.standing"), "me", standing),
    ),
    h("main", live(h("p.notice"), "me", unwritable), isAbout ? about(route, view) : view),
  );
}
