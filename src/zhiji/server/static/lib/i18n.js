// The page's language. `t` holds its strings.

const LANGUAGE = "zhiji.language";
// To these the server's own message adds nothing that a person can act on.
const SELF_EXPLAINING = ["unauthorized", "not_learning", "precondition_failed"];

/** The server makes `strings/zh_hant.js` from `zh.js`. */
export const LANGUAGES = {
  en: { tag: "en", name: "English" },
  zh: { tag: "zh-Hans", name: "简体中文" },
  zh_hant: { tag: "zh-Hant", name: "繁體中文" },
};
export let language, locale, t;

function languageOf(tag) {
  const { language: code, script } = new Intl.Locale(tag.split("@")[0]).maximize();
  return code === "zh" && script === "Hant" ? "zh_hant" : code;
}

async function use(code) {
  const chosen = code in LANGUAGES ? code : "en";
  t = (await import(`../strings/${chosen}.js`)).default;
  language = chosen;
  const { tag } = LANGUAGES[language];
  locale = navigator.languages.find((own) => !own.includes("@") && languageOf(own) === language) ?? tag;
  document.documentElement.lang = tag;
  document.title = t.name;
}

export async function chooseLanguage(code) {
  await use(code);
  localStorage.setItem(LANGUAGE, code);
}

/**
 * A `summary` in the page's language, and whatever `detail` the server's English adds to it.
 * `advice` says what a form wants, for those who may not read the server's own account of that.
 */
export function describeError({ code, reason, message }, advice) {
  if (code === "chat_model_failed") return { summary: t.modelErrors[reason] ?? t.modelErrors.failed, detail: message };
  const summary = t.errors[code] ?? t.errors.other;
  if (SELF_EXPLAINING.includes(code)) return { summary };
  if (language === "en") return { summary: `${summary} ${message}`.trim() };
  return { summary: (code === "invalid_input" && advice) || summary, detail: message };
}

await use(localStorage.getItem(LANGUAGE) ?? languageOf(navigator.language));
