import { get } from "../api.js";
import { h } from "../dom.js";
import { grouped, moment } from "../format.js";
import { empty, link, searchForm, streamLink, table } from "../parts.js";

/** @import { View } from "../types.js" */
/** @typedef {{stream: string, tenant: string, version: number, position: number, commit_time: string}} Stream */

/** @type {View} */
export async function streams(root, query, signal) {
  const { prefix, tenant } = query;
  root.append(
    searchForm(
      "streams",
      [
        ["prefix", "Name starts with"],
        ["tenant", "Tenant"],
      ],
      query,
    ),
  );
  /** @type {{streams: Stream[], next: Record<string, string> | null}} */
  const page = await get("streams", query, signal);
  if (page.streams.length === 0) {
    return root.append(empty(prefix || tenant ? "No stream matches" : "No streams yet"));
  }
  root.append(
    table(
      [
        ["Stream", "prose", streamLink],
        ["Version", "number", ({ version }) => grouped(version)],
        ["Last event", "number", ({ position }) => link("event", { position }, grouped(position))],
        ["Last commit", "time", ({ commit_time }) => moment(commit_time)],
      ],
      page.streams,
    ),
    h(
      "div",
      { class: "more" },
      query.from && link("streams", { prefix, tenant }, "First page"),
      page.next && link("streams", { ...query, ...page.next }, "Next page →"),
    ),
  );
}
