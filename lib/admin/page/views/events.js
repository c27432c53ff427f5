import { h } from "../dom.js";
import { empty, searchForm, table } from "../parts.js";
import { eventColumns, runSearch } from "../search.js";

/** @import { View } from "../types.js" */

/** @type {View} */
export async function events(root, query, signal) {
  root.append(
    searchForm(
      "events",
      [
        ["stream", "Stream"],
        ["type", "Type"],
        ["id", "Event id"],
        ["correlation", "Correlation id"],
        ["since", "Since", "2h, or a date"],
        ["until", "Until", "2027-01-31 14:00"],
        ["tenant", "Tenant"],
      ],
      query,
    ),
  );
  const nothing = () =>
    Object.keys(query).length > 0
      ? empty("No event matches", "Names must match in full. A tenant's stream needs its tenant.")
      : empty("No events yet", ["Add one with ", h("code", {}, "stela append STORE STREAM TYPE")]);
  await runSearch(
    root,
    {
      operation: "events",
      query,
      batch: 50,
      results: (entries) => table(Object.values(eventColumns), entries),
      nothing,
    },
    signal,
  );
}
