// A line over time. Places are percentages, so it fits any width without stretching its text.

import { h, svg } from "../lib/dom.js";
import { date } from "../lib/format.js";
import { t } from "../lib/i18n.js";

const MOST_DOTS = 45;

const place = (value, low, high) => (high === low ? 50 : (100 * (value - low)) / (high - low));

/** `points` are `{ at, value, text }`, oldest first. `ticks` are pairs of value and label, lowest first. */
export function lineChart(name, points, ticks) {
  const [first, last] = [points[0].at, points.at(-1).at];
  const x = ({ at }) => `${place(at, first, last)}%`;
  const y = ({ value }) => `${100 - place(value, ticks[0][0], ticks.at(-1)[0])}%`;
  const grid = ticks.map(([value]) => svg("line.grid", { x1: 0, x2: "100%", y1: y({ value }), y2: y({ value }) }));
  const line = points.slice(1).map((to, index) => {
    const from = points[index];
    return svg("line.trend", { x1: x(from), y1: y(from), x2: x(to), y2: y(to) });
  });
  const r = points.length > MOST_DOTS ? 2 : 4;
  const dots = points.map((point) =>
    svg("circle", { cx: x(point), cy: y(point), r }, svg("title", `${date(point.at)} ${point.text}`)),
  );
  const dates = [...new Set([first, (first + last) / 2, last].map(date))];
  return h(
    "figure.chart",
    h(
      "div.scale",
      { "aria-hidden": true },
      ticks.map(([, label]) => h("span", label)),
    ),
    svg("svg", { role: "img", "aria-label": t.chartOf(name, date(first), date(last)) }, grid, line, dots),
    h(
      "div.dates",
      { "aria-hidden": true },
      dates.map((day) => h("span", day)),
    ),
  );
}
