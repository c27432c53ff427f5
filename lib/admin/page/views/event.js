import { get } from "../api.js";
import { h, show } from "../dom.js";
import { counted, grouped, moment } from "../format.js";
import { facts, link, stateBadge, streamLink, table } from "../parts.js";
import { payloadBlock } from "../payload.js";

/** @import { Child } from "../dom.js" */
/** @import { Entry, Publication, View } from "../types.js" */

/** The attributes that have a place of their own in the view. */
const PLACED = new Set(
  `specversion id type time stream streamversion position tenant correlationid causationid data
   data_base64 datacontenttype`.split(/\s+/),
);

/** @param {Entry} entry */
function attributesOf({ event, commit_time, content_type, bytes }) {
  const { id, tenant, correlationid, causationid } = event;
  /** @type {[string, Child][]} */
  const others = Object.entries(event)
    .filter(([name, value]) => !PLACED.has(name) && !(name === "subject" && value === event.stream))
    .map(([name, value]) => [name, String(value)]);
  return facts([
    ["stream", [streamLink(event), ` version ${grouped(event.streamversion)}`]],
    ["id", id],
    ["time", event.time],
    ["committed", commit_time],
    ["payload", `${counted(bytes, "byte")} of ${content_type || "JSON"}`],
    ["correlation id", correlationid],
    ["caused by", causationid && link("events", { id: causationid, tenant }, causationid)],
    ...others,
  ]);
}

/** @param {{name: string, publication: Publication}[]} relays */
function deliveries(relays) {
  return table(
    [
      ["Relay", "name", ({ name }) => link("outbox", { name }, name)],
      ["Delivery", "", ({ publication }) => stateBadge(publication.state)],
      ["Time", "time", ({ publication }) => moment(publication.time)],
      ["Failures", "number", ({ publication }) => publication.attempts],
      ["Last error", "prose", ({ publication }) => publication.error],
    ],
    relays,
  );
}

/** @type {View} */
export async function event(root, query, signal) {
  const entry = await get("event", query, signal);
  const { id, type, correlationid } = entry.event;
  const position = Number(entry.event.position);
  show(
    root,
    h(
      "div",
      { class: "bar" },
      h("h1", {}, h("bdi", {}, type), h("small", {}, ` at ${grouped(position)}`)),
      link("chain", { correlation: correlationid ?? id, near: position }, "Show its chain"),
      position > 1 && link("event", { position: position - 1 }, "← Earlier"),
      link("event", { position: position + 1 }, "Later →"),
    ),
    entry.relays.length > 0 && deliveries(entry.relays),
    h(
      "div",
      { class: "event" },
      payloadBlock(entry),
      h("div", { class: "card" }, attributesOf(entry)),
    ),
  );
}
