import { redriveButton, skipButton } from "../actions.js";
import { get } from "../api.js";
import { h, show } from "../dom.js";
import { counted, grouped, moment } from "../format.js";
import { watch } from "../live.js";
import { empty, failed, link, stateBadge, streamLink, table } from "../parts.js";

/** @import { Publication, Relay, View } from "../types.js" */

const SHOWN = 100;

/**
 * @param {Relay} relay
 * @param {Publication[]} letters
 */
function letterTable({ name, transport }, letters) {
  // An inbox numbers its own arrivals, and its streams are another store's.
  const isInbox = transport === "inbox";
  const place = (/** @type {Publication} */ { position }) =>
    isInbox ? grouped(position) : link("event", { position }, grouped(position));
  return table(
    [
      [isInbox ? "Arrival" : "Position", "number", place],
      ["Stream", "name", (letter) => (isInbox ? letter.stream : streamLink(letter))],
      ["State", "", ({ state }) => stateBadge(state)],
      ["Attempts", "number", ({ attempts }) => attempts],
      ["Last failure", "time", ({ time }) => moment(time)],
      ["Error", "prose", ({ error }) => error],
      [
        "Actions",
        "",
        ({ position }) => [redriveButton(name, position), skipButton(name, position)],
      ],
    ],
    letters,
    ({ position }) => position,
  );
}

/**
 * @param {Relay} relay
 * @param {AbortSignal} signal
 */
async function sectionOf(relay, signal) {
  const { name, dead, retrying, held } = relay;
  const letters = await get("outbox/list", { name, held: false, limit: SHOWN }, signal);
  const summary = `${grouped(dead)} dead, ${grouped(retrying)} retrying, ${counted(held, "event")} held behind them`;
  return h(
    "section",
    { "data-key": name },
    h(
      "div",
      { class: "bar" },
      h("h1", {}, h("bdi", {}, name), " ", h("small", {}, summary)),
      dead > 0 && [redriveButton(name), skipButton(name)],
    ),
    letterTable(relay, letters),
    dead + retrying > SHOWN &&
      h(
        "p",
        { class: "more" },
        `These are the first ${SHOWN}. For all, run `,
        h("code", {}, "stela outbox list"),
      ),
  );
}

/** @type {View} */
export async function outbox(root, { name }, signal) {
  let latest = 0;
  watch(async ({ relays }) => {
    const turn = ++latest;
    const troubled = relays.filter(
      (relay) => relay.dead + relay.retrying > 0 && (!name || relay.name === name),
    );
    const sections = await Promise.all(
      troubled.map((relay) => sectionOf(relay, signal).catch(failed)),
    );
    if (turn !== latest) return;
    const nothing = name
      ? empty(`"${name}" has no dead letters`, link("outbox", {}, "Show every relay's"))
      : empty(
          "No dead letters",
          "An event that keeps failing appears here, to be redriven or skipped.",
        );
    show(root, sections.length > 0 ? sections : nothing);
  }, signal);
}
