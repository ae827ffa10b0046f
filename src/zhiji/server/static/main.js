// Signs in, then shows the view that the address names.

import { api, ApiError, hasKey, setKey } from "./lib/api.js";
import { h } from "./lib/dom.js";
import { describeError, t } from "./lib/i18n.js";
import { applyTheme, dropChat, onRedraw, state } from "./lib/state.js";
import { watchCheckIns } from "./parts/checkin-watch.js";
import { closeDialogs } from "./parts/dialog.js";
import { shell } from "./parts/shell.js";
import { toast } from "./parts/toast.js";
import { button, emptyState } from "./parts/widgets.js";
import { chatView } from "./views/chat.js";
import { controlsView } from "./views/controls.js";
import { factsView } from "./views/facts.js";
import { interestsView } from "./views/interests.js";
import { moodView } from "./views/mood.js";
import { peopleView } from "./views/people.js";
import { preferencesView } from "./views/preferences.js";
import { signInView } from "./views/sign-in.js";
import { welcomeView } from "./views/welcome.js";

const VIEWS = new Map([
  ["chat", chatView],
  ["facts", factsView],
  ["people", peopleView],
  ["interests", interestsView],
  ["mood", moodView],
  ["preferences", preferencesView],
  ["controls", controlsView],
]);

const app = document.getElementById("app");
let latestDraw = 0;

function takeKeyFromLink() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (!key) return;
  setKey(key);
  dropChat();
  history.replaceState(null, "", location.pathname); // Keeps the key out of bookmarks and screenshots.
}

async function currentScreen() {
  state.me = hasKey() ? await api.get("/me") : null;
  if (!state.me) return signInView();
  if (!state.me.user) return signInView(t.signIn.applicationKey);
  state.labels ??= await api.get("/labels");
  if (state.me.standing.consent === null && state.me.store_writable) return welcomeView(); // It saves the answer.
  const asked = location.hash.slice("#/".length);
  const route = VIEWS.has(asked) ? asked : "chat";
  return shell(route, await VIEWS.get(route)());
}

function failureScreen(error) {
  if (error.code === "unauthorized") {
    state.me = null;
    return signInView(t.errors.unauthorized);
  }
  return h("main.solo", emptyState("cloud", t.failed, describeError(error), button(t.retry, draw)));
}

async function draw() {
  const turn = ++latestDraw;
  app.ariaBusy = "true";
  const screen = await currentScreen().catch(failureScreen);
  if (turn !== latestDraw) return;
  const focused = app.contains(document.activeElement) && document.activeElement.id;
  app.replaceChildren(screen);
  app.ariaBusy = "false";
  const kept = focused && document.getElementById(focused);
  (kept || app.querySelector("[autofocus]") || app.querySelector("h1"))?.focus({ preventScroll: true });
}

async function navigate() {
  takeKeyFromLink();
  closeDialogs();
  await draw();
  scrollTo(0, 0);
}

// Whatever a click sets off may simply throw: this is where the person hears of it.
addEventListener("unhandledrejection", (event) => {
  const { reason } = event;
  if (reason instanceof ApiError) event.preventDefault(); // Only a fault of the page's own belongs in the console.
  if (reason.code === "unauthorized") draw();
  else toast(describeError(reason));
});
addEventListener("hashchange", navigate);
onRedraw(draw);
applyTheme();
await navigate();
watchCheckIns();
