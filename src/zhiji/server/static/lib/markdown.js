// The Markdown that chat models write, as DOM nodes. HTML stays text, and an image becomes a link to it.

import { h } from "./dom.js";

const SAFE_LINK = /^(https?:\/\/|mailto:)/i;
const DEEPEST = 8;

const FENCE = /^\s*(`{3,}|~{3,})[^`]*$/;
const HEADING = /^ {0,3}(#{1,6}) +(.*)/;
const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^( *)(?:[-*+]|(\d{1,9})[.)]) +/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[\s|:-]+$/;

// Every stretch is bounded, so that a reply full of unclosed marks still takes linear time.
const INLINE = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/,
    /(?<ticks>`{1,3})(?<code>[^`].{0,999}?)\k<ticks>/,
    /!?\[(?<label>[^[\]]{0,300})\]\((?<target>(?:[^\s()]|\([^\s()]{0,99}\)){1,2000})(?: "[^"]{0,300}")?\)/,
    /(?<address>https?:\/\/[\w\-.~:/?#@!$&+,;=%]{0,2000}[\w/=#-])/,
    /\*\*(?<strong>\S.{0,999}?)\*\*(?!\*)/,
    /(?<!\w)__(?<underlined>\S.{0,999}?)__(?!\w)/,
    /~~(?<struck>.{1,999}?)~~/,
    /(?<!\d)\*(?<em>[^\s*][^*\n]{0,999})(?<!\s)\*/,
    /(?<!\w)_(?<slanted>[^\s_][^_\n]{0,999})_(?!\w)/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);

function link(target, label) {
  if (!SAFE_LINK.test(target)) return label;
  return h("a", { href: target, title: target, target: "_blank", rel: "noopener noreferrer" }, label);
}

function span({ escaped, code, label, target, address, strong, underlined, struck, em, slanted }) {
  if (escaped) return escaped;
  if (code) return h("code", code);
  if (target) return link(target, label ? inline(label) : target);
  if (address) return link(address, address);
  if (struck) return h("del", inline(struck));
  return h(strong || underlined ? "strong" : "em", inline(strong ?? underlined ?? em ?? slanted));
}

function inline(text) {
  const nodes = [];
  let end = 0;
  for (const match of text.matchAll(INLINE)) {
    nodes.push(text.slice(end, match.index), span(match.groups));
    end = match.index + match[0].length;
  }
  return [...nodes, text.slice(end)];
}

/** Takes lines from the front for as long as they pass. */
function takeWhile(lines, passes) {
  const end = lines.findIndex((line, index) => !passes(line, index));
  return lines.splice(0, end < 0 ? lines.length : end);
}

function codeBlock(lines) {
  const fence = lines.shift().match(FENCE)[1];
  const code = takeWhile(lines, (line) => !line.trim().startsWith(fence));
  lines.shift();
  return h("pre", { tabindex: 0 }, h("code", code.join("\n")));
}

function heading(lines) {
  const [, marks, text] = lines.shift().match(HEADING);
  return h(marks.length < 3 ? "h3" : "h4", inline(text));
}

function rule(lines) {
  lines.shift();
  return h("hr");
}

function quote(lines, depth) {
  const quoted = takeWhile(lines, (line) => QUOTE.test(line)).map((line) => line.replace(QUOTE, ""));
  return h("blockquote", blocks(quoted, depth + 1));
}

function list(lines, depth) {
  const [, indent, start] = lines[0].match(ITEM);
  const isSibling = (match) => match && match[1].length <= indent.length + 1 && !match[2] === !start;
  const items = [];
  for (let match; isSibling((match = lines[0]?.match(ITEM)));) {
    const first = lines.shift().slice(match[0].length);
    const rest = takeWhile(lines, (line) => !line.trim() || line.startsWith(`${indent}  `));
    const outdented = rest.map((line) => line.slice(Math.min(match[0].length, line.search(/\S|$/))));
    items.push(h("li", blocks([first, ...outdented], depth + 1)));
  }
  return h(start ? "ol" : "ul", { start }, items);
}

function table(lines) {
  const [head, , ...body] = takeWhile(lines, (line) => line.includes("|"));
  const cells = (line) =>
    line
      .trim()
      .replace(/^\||\|$/g, "")
      .split(/(?<!\\)\|/);
  const row = (line, tag) =>
    h(
      "tr",
      cells(line).map((cell) => h(tag, inline(cell.trim()))),
    );
  return h(
    "table",
    h("thead", row(head, "th")),
    h(
      "tbody",
      body.map((line) => row(line, "td")),
    ),
  );
}

function paragraph(lines) {
  const own = takeWhile(lines, (line, index) => index === 0 || (line.trim() && !readerFor(line, lines[index + 1])));
  return h("p", inline(own.join("\n")));
}

const READERS = [
  [FENCE, codeBlock],
  [HEADING, heading],
  [RULE, rule],
  [QUOTE, quote],
  [ITEM, list],
];

function readerFor(line, next = "") {
  const reader = READERS.find(([pattern]) => pattern.test(line))?.[1];
  return reader ?? (line.includes("|") && TABLE_RULE.test(next) ? table : null);
}

function blocks(lines, depth) {
  const nodes = [];
  while (lines.length) {
    if (!lines[0].trim()) lines.shift();
    else nodes.push(((depth < DEEPEST && readerFor(lines[0], lines[1])) || paragraph)(lines, depth));
  }
  return nodes;
}

export const markdown = (text) => blocks(text.split(/\r?\n/), 0);
