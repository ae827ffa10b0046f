import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { DAY, joined, localDate, number } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { lineChart } from "../parts/chart.js";
import { choices } from "../parts/forms.js";
import { momentRow } from "../parts/moment.js";
import { card, emptyState, hint, longList } from "../parts/widgets.js";

const SIGNS = { positive: 1, neutral: 0, negative: -1 };
const FIRST_MOMENTS = 6;
const MOST_DAILY_POINTS = 90;

// Any feeling that showed counts for half; how strong it was makes up the rest.
const height = ({ mood }) => (SIGNS[mood.valence] * (1 + mood.intensity)) / 2;
// One blow outweighs several small pleasures.
const weight = ({ mood }) => mood.intensity ** 4 + 0.01;
const total = (values) => values.reduce((sum, value) => sum + value, 0);
const feelingsOf = ({ mood }) => [mood.label, ...mood.strain].filter((feeling) => feeling !== "neutral");

function tally(moods) {
  const counts = [...Map.groupBy(moods.flatMap(feelingsOf), (feeling) => feeling)];
  return counts
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([feeling, all]) => `${t.feelings[feeling]} ${number(all.length)}`);
}

/** One point for each of the person's own days, or one a week where days would crowd. */
function points(moods) {
  const days = Map.groupBy(moods, ({ day }) => day);
  const periods =
    days.size > MOST_DAILY_POINTS ? Map.groupBy(moods, ({ day }) => Math.floor(Date.parse(day) / (7 * DAY))) : days;
  return [...periods.values()].map((period) => ({
    at: localDate(period[0].day).getTime(),
    value: total(period.map((one) => height(one) * weight(one))) / total(period.map(weight)),
    text: joined(...tally(period)),
  }));
}

function report(moods) {
  if (!moods.length) return emptyState("wave", t.mood.quiet, t.mood.quietText);
  const chart = lineChart(t.mood.heading, points(moods), [
    [-1, t.mood.low],
    [0, t.mood.even],
    [1, t.mood.bright],
  ]);
  return [
    card(
      t.mood.heading,
      hint(t.mood.lead),
      chart,
      h(
        "ul.tags",
        tally(moods).map((text) => h("li", text)),
      ),
    ),
    card(t.mood.moments, longList("ul.rows", moods.toReversed(), momentRow, FIRST_MOMENTS)),
  ];
}

export async function moodView() {
  const moods = await api.all("/moods");
  if (!moods.length) return emptyState("wave", t.mood.empty, t.mood.emptyText);
  const within = (days) => moods.filter(({ at }) => Date.now() - Date.parse(at) < days * DAY);
  const first = within(30).length ? 30 : Infinity;
  const results = h("div.stack", report(within(first)));
  const ranges = [7, 30, 90].map((days) => [days, t.mood.days(days)]).concat([[Infinity, t.mood.always]]);
  const range = choices("range", t.mood.range, ranges, first, (days) => fill(results, report(within(days))));
  return h("div.stack", h("div.filters", range), results);
}
