import { pauseButton } from "../actions.js";
import { chart } from "../chart.js";
import { h, show } from "../dom.js";
import { age, brief, duration, grouped } from "../format.js";
import { live, watch } from "../live.js";
import { badge, empty, facts, link, table } from "../parts.js";

/** @import { Problem, Relay, Status, View } from "../types.js" */

/** @param {Problem} problem */
function problemLine({ severity, kind, text, run }) {
  const tone = severity === "error" ? "error" : "warning";
  const isInOutbox = ["dead_letters", "parked", "retrying"].includes(kind);
  // Commands within the text are between backquotes.
  const words = text
    .split(/`(stela [a-z ]+)`/)
    .map((part, at) => (at % 2 ? h("code", {}, part) : part));
  return h(
    "div",
    { class: `problem ${tone}` },
    badge(tone, severity),
    h("p", {}, words, run && h("code", { class: "run" }, run)),
    isInOutbox && link("outbox", {}, "Show them"),
  );
}

/**
 * @param {Status} status
 * @param {() => void} redraw
 */
function storeCards(status, redraw) {
  const totals = facts([
    ["Events", link("events", {}, grouped(status.position))],
    ["Streams", link("streams", {}, grouped(status.streams))],
    ["Last commit", status.commit_time ? `${age(status.commit_time)} ago` : "none"],
  ]);
  const rate = chart({
    title: "Append rate",
    series: [{ label: "events/s", tone: "accent", value: (sample) => sample.rate }],
    format: brief,
    least: 10,
    redraw,
  });
  const latency = chart({
    title: live.commits ? "Commit latency" : "Commit latency needs a running service",
    series: [
      { label: "median", tone: "accent", value: (sample) => sample.median },
      { label: "p99", tone: "second", value: (sample) => sample.slowest },
    ],
    format: duration,
    least: 1e-4,
    redraw,
  });
  return h(
    "div",
    { class: "store" },
    [totals, rate, latency].map((content) => h("div", { class: "card" }, content)),
  );
}

/**
 * @param {Relay} relay
 * @returns {["good" | "warning" | "error" | "plain", string]}
 */
function conditionOf(relay) {
  if (relay.paused) return ["warning", "paused"];
  const service = live.status?.service.state;
  if (service === "silent" || service === "unreachable") return ["plain", "unknown"];
  if (!relay.running) return [relay.pending > 0 ? "error" : "plain", "not running"];
  return relay.outage_since ? ["error", "outage"] : ["good", "running"];
}

/**
 * @param {Relay} relay
 * @param {() => void} redraw
 */
function relayCard(relay, redraw) {
  const { name } = relay;
  const [tone, condition] = conditionOf(relay);
  const stuck = (/** @type {number} */ count, /** @type {"error" | "warning"} */ how) =>
    count > 0 ? link("outbox", { name }, h("b", { class: how }, grouped(count))) : 0;
  const lag = chart({
    title: "Lag",
    series: [
      {
        label: "pending",
        tone: tone === "good" ? "accent" : tone,
        value: (sample) => sample.pending.get(name),
      },
    ],
    format: brief,
    least: 10,
    redraw,
  });
  return h(
    "section",
    { class: "card relay", "data-key": name },
    h("div", { class: "bar" }, h("h3", {}, name), badge(tone, condition), pauseButton(relay)),
    h("p", { class: "destination" }, [relay.transport, relay.topic].filter(Boolean).join(" · ")),
    lag,
    facts([
      ["Oldest", relay.pending_since ? age(relay.pending_since) : "–"],
      ["Retrying", stuck(relay.retrying, "warning")],
      ["Held", stuck(relay.held, "warning")],
      ["Dead", stuck(relay.dead, "error")],
    ]),
  );
}

/** @param {Status} status */
function projectionTable({ projections, position }) {
  const builds = projections.flatMap(({ name, live: served, next }) => [
    ...(served ? [{ name, ...served, state: badge("good", "serving") }] : []),
    ...(next ? [{ name, ...next, state: badge("plain", "being built") }] : []),
  ]);
  if (builds.length === 0) return empty("No projections");
  return table(
    [
      ["Projection", "name", (build) => build.name],
      ["Version", "number", (build) => build.version],
      ["Position", "number", (build) => grouped(build.position)],
      ["Behind", "number", (build) => grouped(Math.max(0, position - build.position))],
      [
        "State",
        "prose",
        ({ error, state }) => (error ? [badge("error", "stopped"), " ", error] : state),
      ],
    ],
    builds,
  );
}

/** @type {View} */
export async function overview(root, _query, signal) {
  const redraw = () => live.status && draw(live.status);
  const draw = (/** @type {Status} */ status) => {
    const allWell = h(
      "div",
      { class: "problem good" },
      badge("good", "ok"),
      "Nothing needs attention.",
    );
    show(
      root,
      h(
        "section",
        { "aria-label": "Problems" },
        status.problems.length > 0 ? status.problems.map(problemLine) : allWell,
      ),
      storeCards(status, redraw),
      h("h2", {}, "Relays, subscriptions and inboxes"),
      status.relays.length > 0
        ? h(
            "div",
            { class: "relays" },
            status.relays.map((relay) => relayCard(relay, redraw)),
          )
        : empty("No relays", ["Start one with ", h("code", {}, "stela relay STORE --to URL")]),
      h("h2", {}, "Projections"),
      projectionTable(status),
    );
  };
  watch(draw, signal);
}
