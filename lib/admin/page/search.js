// Runs a search that the API answers in slices, and shows how far it has come.

import { get } from "./api.js";
import { h, show } from "./dom.js";
import { counted, grouped, moment } from "./format.js";
import { failed, link, streamLink } from "./parts.js";
import { payloadLine } from "./payload.js";

/** @import { Child } from "./dom.js" */
/** @import { Column } from "./parts.js" */
/** @import { Entry, Query } from "./types.js" */

/** A scan takes a core from the service, so it goes on for only so long without being asked. */
const UNATTENDED_MS = 10_000;

/** @type {Record<string, Column<Entry>>} */
export const eventColumns = {
  position: [
    "Position",
    "number",
    ({ event: { position } }) => link("event", { position }, grouped(position)),
  ],
  time: ["Time", "time", ({ event }) => moment(event.time)],
  stream: ["Stream", "name", ({ event }) => streamLink(event)],
  version: ["Version", "number", ({ event }) => grouped(event.streamversion)],
  type: ["Type", "name", ({ event }) => event.type],
  payload: ["Payload", "rest", payloadLine],
};

/**
 * @param {HTMLElement} root
 * @param {object} search
 * @param {string} search.operation
 * @param {Query} search.query
 * @param {number} search.batch How many to find before asking whether to go on.
 * @param {(entries: Entry[]) => Child} search.results
 * @param {() => Child} search.nothing
 * @param {AbortSignal} signal
 */
export async function runSearch(root, { operation, query, batch, results, nothing }, signal) {
  const list = root.appendChild(h("div"));
  const state = root.appendChild(h("div", { class: "more" }));
  /** @type {Entry[]} */
  const entries = [];
  /** @type {Query | null} */
  let next = {};
  let remaining = 0;

  async function findBatch() {
    const wanted = entries.length + batch;
    let giveUp = Date.now() + UNATTENDED_MS;
    let most = 1;
    do {
      const limit = wanted - entries.length;
      // The first slice is brief, so that what is near shows at once.
      const within = most === 1 ? "10ms" : undefined;
      const slice = await get(operation, { ...query, ...next, limit, within }, signal);
      ({ next, remaining } = slice);
      most = Math.max(most, remaining);
      entries.push(...slice.events);
      if (slice.events.length > 0) show(list, results(entries));
      show(
        state,
        h("button", { onclick: () => (giveUp = 0) }, "Stop"),
        h("progress", { max: most, value: most - remaining }),
        `Searching: ${counted(remaining, "event")} to go`,
      );
    } while (next && entries.length < wanted && Date.now() < giveUp);
  }

  async function goOn() {
    show(state, h("button", { "aria-disabled": "true" }, "Searching…"));
    try {
      await findBatch();
    } catch (failure) {
      return show(state, h("button", { onclick: goOn }, "Try again"), failed(failure));
    }
    const found = counted(entries.length, "event");
    if (next) {
      const rest = `${found} shown, ${grouped(remaining)} not yet searched`;
      show(state, h("button", { onclick: goOn }, "Show more"), rest);
    } else if (entries.length > 0) {
      show(state, `${found}, and no more`);
    } else {
      show(list, nothing());
      show(state);
    }
  }

  await goOn();
}
