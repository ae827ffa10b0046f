import { api, path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { redraw } from "../lib/state.js";
import { openDialog } from "./dialog.js";
import { button, hint, problem, setting, technical } from "./widgets.js";

function summary({ added, known, learnt, skipped }) {
  const reasons = skipped.map(({ reason, count }) => h("li", `${reason} (${number(count)})`));
  const left = skipped.reduce((sum, { count }) => sum + count, 0);
  return [
    h("p.success", t.importing.done(added, t.counts.facts(learnt.length))),
    known > 0 && hint(t.importing.known(number(known))),
    left > 0 && [hint(t.importing.skipped(number(left))), technical(h("ul.lines", reasons))],
    h("a", { href: "#/facts" }, t.importing.review),
  ];
}

async function upload(file) {
  const bar = h("progress", { "aria-label": t.importing.name });
  const [count, stopping] = [hint(t.importing.reading), new AbortController()];
  const outcome = h("div.stack", { role: "status" }, hint(t.importing.keepOpen));
  const dialog = openDialog(t.importing.name, h("p", file.name), bar, count, outcome);
  dialog.addEventListener("close", () => stopping.abort());
  function progress({ done, total }) {
    if (!total) return;
    bar.value = done / total;
    count.textContent = t.importing.progress(number(done), number(total));
  }
  try {
    fill(
      outcome,
      summary(await api.stream(path`/import/stream?name=${file.name}`, file, { progress }, stopping.signal)),
    );
    bar.value = 1;
  } catch (error) {
    fill(outcome, h("div.problem", problem(error, t.importing.advice)));
    bar.remove();
  }
  count.remove();
  await redraw(); // An import, even one that stopped, may have changed the settings behind the dialog.
}

export function importSetting() {
  function onchange() {
    const [file] = picker.files;
    picker.value = ""; // Or the same file could not be chosen again.
    if (file) upload(file);
  }
  const picker = h("input", { type: "file", hidden: true, onchange });
  return setting(t.importing.name, t.importing.text, [button(t.importing.choose, () => picker.click()), picker]);
}
