import { api } from "../lib/api.js";
import { preferenceValue } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { choices } from "../parts/forms.js";
import { toast } from "../parts/toast.js";
import { card, hint } from "../parts/widgets.js";

const LANGUAGES = ["zh", "en", "ja", "ko", "fr", "de", "es"];

export async function preferencesView() {
  const { preferences } = await api.get("/memory/preferences");
  const group = ([name, legend]) => {
    const offered = name === "language" ? LANGUAGES : Object.keys(t.preferences[name]);
    const options = [...new Set(["", ...offered, preferences[name] ?? ""])].map((value) => [
      value,
      preferenceValue(name, value),
    ]);
    const save = (value) => api.put(`/memory/preferences/${name}`, { value }).then(() => toast(t.saved));
    return choices(name, legend, options, preferences[name] ?? "", save);
  };
  return card(t.preferences.heading, hint(t.preferences.lead), Object.entries(t.preferences.names).map(group));
}
