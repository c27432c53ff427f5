// Polls the store's status and metrics, and keeps their last minutes for the charts.

import { get, reasonOf } from "./api.js";

/** @import { Metric, Status } from "./types.js" */

/**
 * @typedef {object} Sample
 * @property {number} time In milliseconds.
 * @property {Map<string, number>} pending By relay.
 * @property {number} [rate] Events a second.
 * @property {number} [median] Of the commits since the last sample, in seconds.
 * @property {number} [slowest] Their 99th percentile.
 */

const INTERVAL_MS = 1000;
export const HISTORY_MS = 300_000;
/** Samples that lie further apart are not joined: the tab was hidden, or the store silent. */
export const GAP_MS = 10_000;

export const live = {
  /** @type {Status | undefined} */
  status: undefined,
  /** @type {Metric | undefined} */
  commits: undefined,
  /** @type {Sample[]} */
  samples: [],
  /** Why the last poll failed. */
  failure: "",
  /** The dashboard refuses changes. */
  readOnly: false,
};

const changes = new EventTarget();
let pollSoon = () => {};

/**
 * Calls `draw` now if there is a status, and after each poll.
 * @param {(status: Status) => void} draw
 * @param {AbortSignal} signal
 */
export function watch(draw, signal) {
  const drawIfKnown = () => live.status && draw(live.status);
  changes.addEventListener("change", drawIfKnown, { signal });
  drawIfKnown();
}

export const refresh = () => pollSoon();

/**
 * Of what a histogram has gained, interpolated within its bucket.
 * @param {number} share
 * @param {Metric} [before]
 * @param {Metric} [after]
 */
function quantile(share, before, after) {
  const rank = share * ((after?.count ?? 0) - (before?.count ?? 0));
  if (!before?.buckets || !after?.buckets || rank <= 0) return undefined;
  let low = { bound: 0, count: 0 };
  for (const [index, bucket] of after.buckets.entries()) {
    const high = { bound: bucket.le, count: bucket.count - before.buckets[index].count };
    if (high.count >= rank) {
      return low.bound + ((high.bound - low.bound) * (rank - low.count)) / (high.count - low.count);
    }
    low = high;
  }
  return low.bound;
}

/**
 * @param {Status} status
 * @param {Metric[]} metrics
 */
function record(status, metrics) {
  const time = Date.now();
  const commits = metrics.find(({ name }) => name === "stela_commit_duration_seconds");
  const elapsed = time - (live.samples.at(-1)?.time ?? 0);
  /** @type {Sample} */
  const sample = { time, pending: new Map(status.relays.map((r) => [r.name, r.pending])) };
  if (live.status && elapsed < GAP_MS) {
    sample.rate = (Math.max(0, status.position - live.status.position) * 1000) / elapsed;
    sample.median = quantile(0.5, live.commits, commits);
    sample.slowest = quantile(0.99, live.commits, commits);
  }
  live.samples = [...live.samples.filter((old) => old.time > time - HISTORY_MS), sample];
  Object.assign(live, { status, commits, failure: "" });
}

/**
 * @param {() => void} onPoll Called after each, even if it failed.
 * @param {AbortSignal} signal
 */
export async function keepPolling(onPoll, signal) {
  document.addEventListener("visibilitychange", refresh, { signal });
  while (!signal.aborted) {
    const pause = new Promise((resolve) => (pollSoon = () => resolve(undefined)));
    if (!document.hidden || !live.status) {
      try {
        if (!live.status || live.failure) {
          live.readOnly = (await get("dashboard", {}, signal)).read_only;
        }
        // Metrics come from the service, and the rest matters most when that is silent.
        const metrics = get("metrics", {}, signal).catch(() => ({ metrics: [] }));
        record(await get("status", {}, signal), (await metrics).metrics);
      } catch (failure) {
        live.failure = reasonOf(failure);
      }
      if (signal.aborted) return;
      onPoll();
      changes.dispatchEvent(new Event("change"));
    }
    const timer = setTimeout(pollSoon, INTERVAL_MS);
    await pause;
    clearTimeout(timer);
  }
}
