// The pieces that views share.

import { encoded, reasonOf } from "./api.js";
import { h } from "./dom.js";

/** @import { Child } from "./dom.js" */
/** @import { Query } from "./types.js" */

/**
 * @param {string} view
 * @param {Query} query
 */
export const addressOf = (view, query = {}) => `#/${view}${encoded(query)}`;

/**
 * @param {string} view
 * @param {Query} query
 * @param {...Child} label
 */
export const link = (view, query, ...label) => h("a", { href: addressOf(view, query) }, ...label);

/** @param {{stream?: string, tenant?: string}} place */
export function streamLink({ stream, tenant }) {
  return link(
    "events",
    { stream, tenant },
    tenant && h("bdi", { class: "tenant" }, tenant),
    stream,
  );
}

/**
 * @param {"good" | "warning" | "error" | "plain"} tone
 * @param {Child} text
 */
export const badge = (tone, text) => h("span", { class: `badge ${tone}` }, text);

/** @param {string} state Of an event in a relay. */
export function stateBadge(state) {
  if (state === "published") return badge("good", state);
  if (state === "dead") return badge("error", state);
  return badge(state === "retrying" || state === "held" ? "warning" : "plain", state);
}

/**
 * @param {string} title
 * @param {Child} [hint]
 */
export const empty = (title, hint) =>
  h("div", { class: "empty" }, h("b", {}, title), hint && h("p", {}, hint));

/** @param {unknown} failure */
export const failed = (failure) =>
  h(
    "div",
    { class: "problem error", role: "alert" },
    badge("error", "error"),
    h("p", {}, reasonOf(failure)),
  );

/**
 * @template Row
 * @typedef {[title: string, kind: "number" | "name" | "time" | "rest" | "prose" | "", cell: (row: Row) => Child]} Column
 */

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {(row: Row) => string | number} [keyOf]
 */
export function table(columns, rows, keyOf) {
  const head = columns.map(([title, kind]) => h("th", { class: kind, scope: "col" }, title));
  const body = rows.map((row) =>
    h(
      "tr",
      { "data-key": keyOf?.(row) },
      columns.map(([, kind, cell]) => h("td", { class: kind }, cell(row))),
    ),
  );
  return h(
    "div",
    { class: "card table" },
    h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body)),
  );
}

/** @param {[term: string, value: Child][]} pairs Those without a value are left out. */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value || value === 0);
  return h(
    "dl",
    {},
    given.map(([term, value]) => h("div", {}, h("dt", {}, term), h("dd", {}, value))),
  );
}

/**
 * A form that leads to `view` with its fields as the query.
 * @param {string} view
 * @param {[name: string, label: string, example?: string][]} fields
 * @param {Record<string, string>} query
 */
export function searchForm(view, fields, query) {
  const inputs = fields.map(([name, label, placeholder]) =>
    h(
      "label",
      {},
      label,
      h("input", { name, placeholder, value: query[name], spellcheck: "false" }),
    ),
  );
  const form = h(
    "form",
    { class: "search", role: "search", autocomplete: "off" },
    inputs,
    h("button", { class: "primary" }, "Search"),
    Object.keys(query).length > 0 && link(view, {}, "Clear"),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    const address = addressOf(view, /** @type {Query} */ (Object.fromEntries(new FormData(form))));
    if (address === location.hash) dispatchEvent(new Event("hashchange"));
    else location.hash = address;
  };
  return form;
}
