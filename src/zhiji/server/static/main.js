// Signs in, then shows the view that the address names.

import { api, ApiError } from "./lib/api.js";
import { announce, h, watching } from "./lib/dom.js";
import { held } from "./lib/held.js";
import { describeError, t } from "./lib/i18n.js";
import { key, startAfresh, wasRefused } from "./lib/key.js";
import { applyTheme, onRedraw, refreshMe, state } from "./lib/state.js";
import { closeDialogs } from "./parts/dialog.js";
import { shell } from "./parts/shell.js";
import { toast } from "./parts/toast.js";
import { watch } from "./parts/watch.js";
import { button, emptyState } from "./parts/widgets.js";
import { chatView } from "./views/chat.js";
import { controlsView } from "./views/controls.js";
import { factsView } from "./views/facts.js";
import { interestsView } from "./views/interests.js";
import { moodView } from "./views/mood.js";
import { peopleView } from "./views/people.js";
import { plansView } from "./views/plans.js";
import { preferencesView } from "./views/preferences.js";
import { signInView, tryKey } from "./views/sign-in.js";
import { welcomeView } from "./views/welcome.js";

const VIEWS = new Map([
  ["chat", chatView],
  ["facts", factsView],
  ["people", peopleView],
  ["plans", plansView],
  ["interests", interestsView],
  ["mood", moodView],
  ["preferences", preferencesView],
  ["controls", controlsView],
]);

const app = document.getElementById("app");
let latestDraw = 0;
let refusal = wasRefused && t.errors.unauthorized;

async function takeKeyFromLink() {
  const given = new URLSearchParams(location.hash.slice(1)).get("key");
  if (given === null) return;
  history.replaceState(null, "", "#"); // Keeps the key out of bookmarks and screenshots.
  try {
    await tryKey(given || "none");
  } catch (error) {
    refusal = describeError(error).summary;
    if (key) toast(t.signIn.linkIgnored);
  }
}

/** Not while the store cannot be written, since the first visit saves their answer. */
const isFirstVisit = () => state.me.standing.consent === null && state.me.store_writable;

async function currentScreen() {
  if (!key) return signInView(refusal);
  await refreshMe();
  if (!state.me.user) return signInView(t.errors.application_key);
  if (!held.open(state.me.user, state.me.space)) startAfresh(); // The address is someone else's too.
  [state.labels, state.spaces] = await Promise.all([state.labels ?? api.get("/labels"), api.all("/spaces")]);
  if (isFirstVisit()) return welcomeView();
  const [asked, ...details] = location.hash.slice("#/".length).split("/").map(decodeURIComponent);
  const route = VIEWS.has(asked) ? asked : "chat";
  const screen = shell(route, await VIEWS.get(route)(...details));
  return watching(screen, "me", () => isFirstVisit() && draw()); // They have been erased.
}

function failureScreen(error) {
  const home = h("a", { href: location.pathname }, t.nav.chat);
  return h("main.solo", emptyState("cloud", t.failed, describeError(error).summary, [button(t.retry, draw), home]));
}

async function draw() {
  const turn = ++latestDraw;
  app.ariaBusy = "true";
  const screen = await currentScreen().catch(failureScreen);
  if (turn !== latestDraw) return;
  const focused = app.contains(document.activeElement) && document.activeElement.id;
  app.replaceChildren(screen);
  announce("chat"); // A reply may have gone on while the view was being built.
  app.ariaBusy = "false";
  const kept = focused && document.getElementById(focused);
  (kept || app.querySelector("[autofocus]") || app.querySelector("h1"))?.focus({ preventScroll: true });
}

async function navigate() {
  await takeKeyFromLink();
  closeDialogs();
  await draw();
  scrollTo(0, 0);
  const found = app.querySelector(".found");
  found?.scrollIntoView({ block: "center" });
  found?.focus();
}

// Whatever a click sets off may simply throw: this is where the person hears of it.
addEventListener("unhandledrejection", (event) => {
  const { reason } = event;
  if (reason instanceof ApiError) event.preventDefault(); // Only a fault of the page's own belongs in the console.
  toast(describeError(reason).summary);
});
// By the second click of a double click, another button may be there: the next guess's, or Stop in place of Send.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button, [role=switch]")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
addEventListener("hashchange", navigate);
onRedraw(draw);
applyTheme();
await navigate();
watch();
