import { get } from "../api.js";
import { h, show } from "../dom.js";
import { empty, link, table } from "../parts.js";

/** @import { View } from "../types.js" */
/** @typedef {{type: string, version: number, table: string, current: number, revisions: number, schema: string}} Schema */

/** @type {View} */
export async function schemas(root, query, signal) {
  /** @type {Schema[]} */
  const all = await get("schemas", {}, signal);
  if (all.length === 0) {
    const hint = ["Register one with ", h("code", {}, "stela schema add STORE FILE.fbs")];
    return show(root, empty("No schemas", hint));
  }
  const chosen =
    all.find(({ type, version }) => type === query.type && version === +query.version) ?? all[0];
  const list = table(
    [
      ["Type", "prose", ({ type, version }) => link("schemas", { type, version }, type)],
      ["Version", "number", ({ version }) => version],
      ["Revision", "number", ({ current, revisions }) => `${current} of ${revisions}`],
      ["Table", "name", (schema) => schema.table],
    ],
    all,
  );
  const text = h(
    "div",
    { class: "card payload" },
    h(
      "div",
      { class: "bar" },
      h("h3", {}, h("bdi", {}, chosen.type), h("small", {}, ` version ${chosen.version}`)),
      link("events", { type: chosen.type }, "Show its events"),
    ),
    h("pre", { tabindex: 0 }, chosen.schema),
  );
  show(root, h("div", { class: "event" }, list, text));
}
