import { h } from "../dom.js";
import { duration } from "../format.js";
import { empty, table } from "../parts.js";
import { eventColumns, runSearch } from "../search.js";

/** @import { Entry, View } from "../types.js" */
/** @typedef {Entry & {depth: number}} Link */

const MAX_INDENT = 12;

/**
 * Puts each event below its cause. A cause is always the earlier one, so ids cannot make a loop.
 * @param {Entry[]} entries
 */
function inCausalOrder(entries) {
  /** @typedef {{link: Link, effects: Branch[]}} Branch */
  /** @type {Map<string, Branch>} */
  const byId = new Map();
  /** @type {Branch[]} */
  const roots = [];
  for (const entry of entries.toSorted((a, b) => +a.event.position - +b.event.position)) {
    const cause = byId.get(entry.event.causationid);
    const branch = { link: { ...entry, depth: cause ? cause.link.depth + 1 : 0 }, effects: [] };
    (cause?.effects ?? roots).push(branch);
    byId.set(entry.event.id, branch);
  }
  /** @type {Link[]} */
  const links = [];
  const waiting = roots.reverse();
  for (let branch = waiting.pop(); branch; branch = waiting.pop()) {
    links.push(branch.link);
    waiting.push(...branch.effects.reverse());
  }
  return links;
}

/** @param {Entry[]} entries */
function tree(entries) {
  const links = inCausalOrder(entries);
  const { position, time, stream, payload } = eventColumns;
  const start = Date.parse(links[0].commit_time);
  const indented = (/** @type {Link} */ { depth, event }) => [
    depth > 0 &&
      h("span", { class: "branch" }, `${"   ".repeat(Math.min(depth, MAX_INDENT) - 1)}└─ `),
    h("bdi", {}, event.type),
  ];
  const delay = (/** @type {Link} */ link) =>
    duration((Date.parse(link.commit_time) - start) / 1000);
  return table(
    [position, time, ["After", "number", delay], ["Type", "", indented], stream, payload],
    links,
  );
}

/** @type {View} */
export async function chain(root, query, signal) {
  root.append(h("div", { class: "bar" }, h("h1", {}, "Chain ", h("small", {}, query.correlation))));
  const nothing = () => empty("No event has this correlation id");
  await runSearch(root, { operation: "chain", query, batch: 500, results: tree, nothing }, signal);
}
