import { get } from "../api.js";
import { h, show } from "../dom.js";
import { moment } from "../format.js";
import { empty, table } from "../parts.js";

/** @import { View } from "../types.js" */

const SHOWN = 200;

/** @type {View} */
export async function audit(root, _query, signal) {
  /** @type {{time: string, who: string, action: string, target: string}[]} */
  const entries = await get("audit", { limit: SHOWN }, signal);
  if (entries.length === 0) {
    return show(root, empty("Nothing yet", "Skips, redrives and erasures are recorded here."));
  }
  show(
    root,
    table(
      [
        ["Time", "time", ({ time }) => moment(time)],
        ["Who", "name", ({ who }) => who],
        ["Action", "", ({ action }) => action],
        ["Target", "prose", ({ target }) => target],
      ],
      entries,
    ),
    entries.length === SHOWN &&
      h(
        "p",
        { class: "more" },
        `These are the newest ${SHOWN}. For all, run `,
        h("code", {}, "stela audit"),
      ),
  );
}
