import { api, path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { factLabel, factValue, joined, number, percent, relativeDay } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { redraw, state } from "../lib/state.js";
import { addFact, openFact, quoteOf } from "../parts/fact.js";
import { choices, searchBox } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { actions, button, card, emptyState, hint, longList } from "../parts/widgets.js";

const FIRST_OF_A_KIND = 6;
const FIRST_GUESSES = 3;

// Kept while a change redraws the view.
const filter = { query: "", kind: "" };
addEventListener("hashchange", () => Object.assign(filter, { query: "", kind: "" }));

function completenessCard({ share, steps }) {
  const step = ([name, status]) =>
    h(
      "li",
      { "data-status": status },
      joined(t.completeness.steps[name] ?? name.replaceAll("_", " "), t.completeness.statuses[status]),
    );
  return h(
    "details.card.completeness",
    h(
      "summary",
      h("span", t.completeness.heading),
      h("progress", { value: share, "aria-hidden": true }),
      percent(share),
    ),
    hint(t.completeness.lead),
    h("ul.tags", Object.entries(steps).map(step)),
  );
}

function guessRow(fact) {
  const answer = (verdict) => () => api.post(path`/memory/facts/${fact.id}/` + verdict).then(redraw);
  return h(
    "li.setting",
    h("div", h("small", factLabel(fact)), h("strong", factValue(fact)), quoteOf(fact)),
    actions(button(t.guesses.yes, answer("confirm"), "primary"), button(t.guesses.no, answer("reject"))),
  );
}

function guessesCard(guesses) {
  const rows = longList("ul.rows", guesses, guessRow, FIRST_GUESSES);
  return guesses.length > 0 && h("div.guesses", card(t.guesses.heading, hint(t.guesses.lead), rows));
}

function factRow(fact) {
  return h(
    "li",
    h(
      "button.row.fact",
      { id: `fact-${fact.id}`, onclick: () => openFact(fact) },
      h("span.label", factLabel(fact)),
      h("span.value", factValue(fact), fact.private && h("span.badge", icon("lock"), t.facts.private)),
      h("small", joined(t.facts.sources[fact.source], relativeDay(fact.said_at))),
    ),
  );
}

function groups(facts) {
  const byKind = Map.groupBy(facts, (fact) => fact.kind);
  const kinds = Object.keys(t.facts.kinds).filter((kind) => byKind.has(kind) && ["", kind].includes(filter.kind));
  if (!kinds.length) return emptyState("search", t.facts.noMatch, t.facts.noMatchText);
  const first = kinds.length > 1 ? FIRST_OF_A_KIND : undefined;
  return kinds.map((kind) => {
    const heading = [t.facts.kinds[kind], " ", h("small", number(byKind.get(kind).length))];
    return card(heading, longList("ul.rows", byKind.get(kind), factRow, first));
  });
}

/** The server matches across scripts and widths; only the page knows the labels that it shows. */
async function matching(facts, query) {
  if (!query) return facts;
  const found = new Set((await api.all("/memory/facts", { q: query })).map((fact) => fact.id));
  return facts.filter((fact) => found.has(fact.id) || factLabel(fact).toLowerCase().includes(query.toLowerCase()));
}

async function browser(facts) {
  const results = h("div.stack");
  async function show() {
    const { query } = filter;
    const found = await matching(facts, query.trim());
    if (query === filter.query) fill(results, groups(found));
  }
  function find(query) {
    filter.query = query;
    return show();
  }
  function chooseKind(kind) {
    filter.kind = kind;
    return show();
  }
  const search = searchBox(t.facts.search(number(facts.length)), filter.query, find);
  const kinds = choices(
    "kind",
    t.facts.kind,
    [["", t.facts.all], ...Object.entries(t.facts.kinds)],
    filter.kind,
    chooseKind,
  );
  await show();
  return [h("div.toolbar", search, addButton()), h("div.filters", kinds), results];
}

const addButton = () => button([icon("plus"), t.facts.add], addFact, "primary", { id: "add-fact" });

/** One's own first, then in the order of the attributes, so that a name or an allergy is not buried; then the newest. */
function inReadingOrder(facts) {
  const ranks = new Map(Object.keys(state.labels.attributes).map((name, rank) => [name, rank]));
  const rank = (fact) => ranks.get(fact.attribute) ?? ranks.size;
  return facts.toReversed().sort((a, b) => Boolean(a.person_id) - Boolean(b.person_id) || rank(a) - rank(b));
}

export async function factsView() {
  const [facts, completeness] = await Promise.all([api.all("/memory/facts"), api.get("/completeness")]);
  const { guesses = [], known } = Object.groupBy(inReadingOrder(facts), (fact) =>
    fact.needs_confirmation ? "guesses" : "known",
  );
  return h(
    "div.stack",
    completenessCard(completeness),
    guessesCard(guesses),
    known ? await browser(known) : emptyState("leaf", t.facts.empty, t.facts.emptyText, addButton()),
  );
}
