import { chooseLanguage, language, LANGUAGES, t } from "../lib/i18n.js";
import { applyTheme, redraw, theme } from "../lib/state.js";
import { choices } from "./forms.js";

export function languageChoice() {
  const options = Object.entries(LANGUAGES).map(([code, { name }]) => [code, name]);
  return choices("page-language", t.appearance.language, options, language, (code) =>
    chooseLanguage(code).then(redraw),
  );
}

export const themeChoice = () =>
  choices("theme", t.appearance.theme, Object.entries(t.appearance.themes), theme(), applyTheme);
