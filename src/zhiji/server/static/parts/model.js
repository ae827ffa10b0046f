// The operator's connection to a chat model.

import { api, ApiError } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { advised, choices, field, form, input, submit } from "./forms.js";
import { actions, button, details, hint } from "./widgets.js";

const PROVIDERS = {
  ollama: { url: "http://localhost:11434/v1", example: "qwen3:8b" },
  openai: { url: "https://api.openai.com/v1", example: "gpt-4o-mini" },
  deepseek: { url: "https://api.deepseek.com/v1", example: "deepseek-v4-flash" },
  other: { url: "", example: "" },
};

// How a server answers when it is asked at the wrong path.
const WRONG_PATH = ["not_found", "malformed", "cut_off"];

const lacksVersion = (url) => !/\/v\d\w*(\/|$)/.test(url);

async function test(model, status) {
  status.textContent = t.model.testing;
  try {
    const { ok, error, reason } = await api.post("/model/test", model);
    const isMisplaced = model && WRONG_PATH.includes(reason) && lacksVersion(model.url);
    if (!ok)
      throw new ApiError({ code: "chat_model_failed", reason: isMisplaced ? "no_version" : reason, message: error });
  } finally {
    status.textContent = "";
  }
  status.textContent = t.model.works;
}

function fixedModel(saved, status) {
  const facts = details([t.model.url, saved.url], [t.model.name, saved.name]);
  return form(
    () => test(undefined, status),
    facts,
    hint(t.model.fixed),
    actions(submit(t.model.test, "plain")),
    status,
  );
}

/** `onChange` is called once a model has been saved or removed. */
export async function modelForm(onChange) {
  const saved = await api.get("/model");
  const status = h("p.success", { role: "status" });
  if (saved.fixed) return fixedModel(saved, status);

  const url = input("url", { type: "url", required: true, value: saved.url, placeholder: "https://…/v1" });
  const name = input("name", { required: true, value: saved.name, autocapitalize: "off" });
  // "new-password" keeps a password manager from filling in the Zhiji key, which would then go to the provider.
  const key = input("key", {
    type: "password",
    autocomplete: "new-password",
    placeholder: saved.has_key ? t.model.keyKept : "",
  });
  const provider = saved.url && (Object.keys(PROVIDERS).find((one) => PROVIDERS[one].url === saved.url) ?? "other");

  function choose(chosen) {
    url.value = PROVIDERS[chosen].url;
    name.placeholder = PROVIDERS[chosen].example;
    key.value = ""; // One provider's key must not be sent to another.
  }

  async function onSubmit({ intent }) {
    const model = { url: url.value, name: name.value, key: key.value || null };
    await test(model, status);
    if (intent === "test") return;
    await api.put("/model", model);
    await onChange();
  }

  const element = form(
    onSubmit,
    choices("provider", t.model.provider, Object.entries(t.model.providers), provider, choose),
    field(t.model.url, url),
    h("div.columns", field(t.model.name, name), field(t.model.key, key)),
    actions(
      submit(saved.url ? t.save : t.model.connect),
      h("button.button.plain", { name: "intent", value: "test" }, t.model.test),
      saved.url && button(t.model.disconnect, () => api.delete("/model").then(onChange), "quiet"),
    ),
    status,
  );
  return advised(t.model.advice, element);
}
