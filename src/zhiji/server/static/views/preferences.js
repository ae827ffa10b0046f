import { api } from "../lib/api.js";
import { locale, t } from "../lib/i18n.js";
import { choices } from "../parts/forms.js";
import { toast } from "../parts/toast.js";
import { card, hint } from "../parts/widgets.js";

const LANGUAGES = ["zh", "en", "ja", "ko", "fr", "de", "es"];

function languageOptions(chosen) {
  const names = new Intl.DisplayNames(locale, { type: "language" });
  return [...new Set([...LANGUAGES, chosen ?? LANGUAGES[0]])].map((code) => [code, names.of(code)]);
}

export async function preferencesView() {
  const { preferences } = await api.get("/memory/preferences");
  const group = ([name, legend]) => {
    const options = name === "language" ? languageOptions(preferences.language) : Object.entries(t.preferences[name]);
    const save = (value) => api.put(`/memory/preferences/${name}`, { value }).then(() => toast(t.saved));
    return choices(name, legend, [["", t.preferences.unset], ...options], preferences[name] ?? "", save);
  };
  return card(t.preferences.heading, hint(t.preferences.lead), Object.entries(t.preferences.names).map(group));
}
