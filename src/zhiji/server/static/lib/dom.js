// Builds elements. A string always becomes a text node, so nothing that is remembered can become markup.

const SVG = "http://www.w3.org/2000/svg";

const isShown = (child) => child !== null && child !== undefined && child !== false && child !== "";

/** Replaces an element's children. They may be nested in arrays; null, false and "" are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

/** Like `fill`, for elements only, but those that are in place already are not touched. */
export function arrange(element, ...children) {
  const wanted = new Set(children.flat(Infinity).filter(isShown));
  for (const child of [...element.children]) if (!wanted.has(child)) child.remove();
  [...wanted].forEach((child, index) => {
    if (element.children[index] !== child) element.insertBefore(child, element.children[index] ?? null);
  });
}

/** Calls `update` whenever `topic` is announced, for as long as the element is on the page. */
export function watching(element, topic, update) {
  element.classList.add(`watches-${topic}`);
  element.addEventListener(`announced-${topic}`, update);
  return element;
}

export function announce(topic) {
  for (const element of document.querySelectorAll(`.watches-${topic}`))
    element.dispatchEvent(new Event(`announced-${topic}`));
}

/** An element that holds `content()`, now and after each announcement. */
export const live = (element, topic, content) =>
  watching(fill(element, content()), topic, () => fill(element, content()));

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (typeof value === "boolean" && !name.startsWith("aria-")) element.toggleAttribute(name, value);
    else if (value !== null && value !== undefined) element.setAttribute(name, value);
  }
  return fill(element, rest);
}

/** `h("p.hint", { id: "x", onclick }, "text", child)`; the attributes are optional. */
export const h = (selector, ...rest) => build((tag) => document.createElement(tag), selector, rest);

export const svg = (selector, ...rest) => build((tag) => document.createElementNS(SVG, tag), selector, rest);
