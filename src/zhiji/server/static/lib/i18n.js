// The page's language. `t` holds its strings.

import en from "../strings/en.js";
import zh from "../strings/zh.js";

const LANGUAGE = "zhiji.language";
// For these, the server's own message adds nothing that a person can act on.
const SELF_EXPLAINING = ["unauthorized", "not_learning"];

export const LANGUAGES = { en, zh };
export let language, locale, t;

function use(code) {
  language = code in LANGUAGES ? code : "en";
  t = LANGUAGES[language];
  locale = navigator.languages.find((tag) => tag.startsWith(language) && !tag.includes("@")) ?? language;
  document.documentElement.lang = t.tag;
  document.title = t.name;
}

export function chooseLanguage(code) {
  localStorage.setItem(LANGUAGE, code);
  use(code);
}

export function describeError({ code, message }) {
  const summary = t.errors[code] ?? t.errors.other;
  return SELF_EXPLAINING.includes(code) ? summary : `${summary} ${message}`.trim();
}

use(localStorage.getItem(LANGUAGE) ?? navigator.language.split("-")[0]);
