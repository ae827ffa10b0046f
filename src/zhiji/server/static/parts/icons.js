import { svg } from "../lib/dom.js";

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  chat: "M7 5h10a3 3 0 0 1 3 3v6a3 3 0 0 1-3 3h-6l-4 3.5V17a3 3 0 0 1-3-3V8a3 3 0 0 1 3-3z",
  person: `${circle(12, 8.5, 3.5)}M5 20c.5-3.6 3.2-5.5 7-5.5s6.5 1.9 7 5.5`,
  sliders: `M4 8h9M17 8h3M4 16h3M11 16h9${circle(15, 8, 2)}${circle(9, 16, 2)}`,
  clock: `${circle(12, 12, 8)}M12 7.5V12l3 2`,
  plus: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  send: "M12 19V5M6 11l6-6 6 6",
  stop: "M7 7h10v10H7z",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  leaf: "M5 20c1-6 4-9 9-11M7 15C5 8 11 4 20 4c0 9-4 14-11 12.5",
  heart: "M12 19.5C6 15.5 4 12.5 4 9.5a4 4 0 0 1 8-1 4 4 0 0 1 8 1c0 3-2 6-8 10z",
  wave: "M3 14c3-9 6-9 9-2s6 6 9-2",
  search: `${circle(11, 11, 6)}M15.5 15.5L20 20`,
  cloud: "M7 18a4 4 0 0 1-.5-8 5.5 5.5 0 0 1 10.7-.5A4.3 4.3 0 0 1 17 18z",
  up: "M4 11h4v9H4zM8 11l4-7c2 0 2.5 2 1.5 6H20l-2 10H8",
  down: "M4 13h4V4H4zM8 13l4 7c2 0 2.5-2 1.5-6H20L18 4H8",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  pencil: "M5 19l1-4L16 5l3 3L9 18zM14 7l3 3",
  again: "M19 12a7 7 0 1 1-2.5-5.4M17.5 3v4.5H13",
  trash: "M5 7h14M10 4h4M7 7l1 13h8l1-13",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: PATHS[name] }));
