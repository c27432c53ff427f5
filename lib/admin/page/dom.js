// The only way that anything gets into the page. Strings become text nodes, never markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | Leaf[][]} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/** Controls and overrides of direction, with which a name could pass for another. */
const INVISIBLE = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const HANDLERS = /** @type {const} */ (["onclick", "onsubmit", "onpointermove", "onpointerleave"]);

/** @param {Child[]} children */
function nodesOf(children) {
  const spell = (/** @type {string} */ letter) =>
    `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return children
    .flat(2)
    .filter((child) => child || child === 0)
    .map((child) =>
      child instanceof Node ? child : new Text(String(child).replace(INVISIBLE, spell)),
    );
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  for (const node of nodesOf(children)) element.append(node);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} selector Of an element that is always there. */
export function find(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * @param {Node} shown
 * @param {Node} wanted
 */
function match(shown, wanted) {
  if (shown instanceof Text && wanted instanceof Text) {
    if (shown.data !== wanted.data) shown.data = wanted.data;
  } else if (
    shown instanceof Element &&
    wanted instanceof Element &&
    shown.tagName === wanted.tagName &&
    shown.getAttribute("data-key") === wanted.getAttribute("data-key")
  ) {
    for (const name of shown.getAttributeNames()) {
      if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
    }
    for (const { name, value } of wanted.attributes) {
      if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
    }
    for (const name of HANDLERS) Reflect.set(shown, name, Reflect.get(wanted, name));
    matchChildren(shown, [...wanted.childNodes]);
  } else {
    shown.parentNode?.replaceChild(wanted, shown);
  }
}

/**
 * @param {Element} parent
 * @param {Node[]} wanted
 */
function matchChildren(parent, wanted) {
  const shown = [...parent.childNodes];
  wanted.forEach((node, index) => (shown[index] ? match(shown[index], node) : parent.append(node)));
  for (const surplus of shown.slice(wanted.length)) surplus.remove();
}

/**
 * Changes only what differs, so that focus and selection outlast a refresh. An element with a
 * `data-key` never turns into one with another, so a focused button keeps its meaning.
 * @param {Element} parent
 * @param {...Child} children
 */
export function show(parent, ...children) {
  matchChildren(parent, nodesOf(children));
}
