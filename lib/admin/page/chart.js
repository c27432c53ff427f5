// A live line chart of the samples. Pointing at one chart reads that moment off all of them.

import { h, svg } from "./dom.js";
import { duration } from "./format.js";
import { GAP_MS, HISTORY_MS, live } from "./live.js";

/** @import { Sample } from "./live.js" */
/** @typedef {{label: string, tone: string, value: (sample: Sample) => number | undefined}} Series */

const WIDTH = 600;
const HEIGHT = 100;
const SPANS_MS = [30_000, 60_000, 120_000, HISTORY_MS];

/** @type {number | undefined} From 0 at the left to 1 at the right. */
let pointer;

/** @param {number} highest */
function roundedUp(highest) {
  const power = 10 ** Math.floor(Math.log10(highest));
  return power * ([1, 2, 4, 6, 8].find((step) => step * power >= highest) ?? 10);
}

/**
 * The stretches of a series that have no gap.
 * @param {Series} series
 */
function stretchesOf(series) {
  /** @type {[time: number, value: number][][]} */
  const stretches = [];
  let last = -Infinity;
  for (const sample of live.samples) {
    const value = series.value(sample);
    if (value === undefined) continue;
    if (sample.time - last > GAP_MS) stretches.push([]);
    stretches.at(-1)?.push([sample.time, value]);
    last = sample.time;
  }
  return stretches;
}

/** @param {number} time */
function sampleNear(time) {
  const distance = (/** @type {Sample} */ sample) => Math.abs(sample.time - time);
  return live.samples.reduce((best, sample) => (distance(sample) < distance(best) ? sample : best));
}

/**
 * @param {object} options
 * @param {string} options.title
 * @param {Series[]} options.series
 * @param {(value: number) => string} options.format
 * @param {number} options.least The lowest top of the scale, so that noise stays flat.
 * @param {() => void} options.redraw
 */
export function chart({ title, series, format, least, redraw }) {
  const end = live.samples.at(-1)?.time ?? 0;
  const span = SPANS_MS.find((length) => length >= end - live.samples[0].time) ?? HISTORY_MS;
  const values = series.flatMap(({ value }) => live.samples.map((sample) => value(sample) ?? 0));
  const top = roundedUp(Math.max(least, ...values));
  const x = (/** @type {number} */ time) => (WIDTH * (1 - (end - time) / span)).toFixed(1);
  const y = (/** @type {number} */ value) => (HEIGHT * (1 - value / top)).toFixed(1);
  const read = sampleNear(end - span * (1 - (pointer ?? 1)));

  const lines = series.flatMap((one) =>
    stretchesOf(one).map((points) => {
      const line = `M${points.map(([time, value]) => `${x(time)},${y(value)}`).join("L")}h0`;
      return svg(
        "g",
        { class: one.tone },
        svg("path", { class: "area", d: `${line}V${HEIGHT}H${x(points[0][0])}z` }),
        svg("path", { class: "line", d: line }),
      );
    }),
  );
  const plot = svg(
    "svg",
    {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": title,
      onpointermove: (/** @type {PointerEvent & {currentTarget: Element}} */ event) => {
        const { left, width } = event.currentTarget.getBoundingClientRect();
        pointer = (event.clientX - left) / width;
        redraw();
      },
      onpointerleave: () => {
        pointer = undefined;
        redraw();
      },
    },
    svg("path", {
      class: "grid",
      d: [0, 0.5, 1].map((at) => `M0,${at * HEIGHT}H${WIDTH}`).join(""),
    }),
    lines,
    pointer !== undefined && svg("path", { class: "pointer", d: `M${x(read.time)},0V${HEIGHT}` }),
  );
  const readings = series.map(({ label, tone, value }) => {
    const reading = value(read);
    const figure = h("b", {}, reading === undefined ? "–" : format(reading));
    return h("span", { class: `reading ${tone}` }, figure, " ", h("small", {}, label));
  });
  const marks = (/** @type {string} */ axis, /** @type {string[]} */ ...labels) =>
    h(
      "div",
      { class: axis },
      labels.map((label) => h("span", {}, label)),
    );
  return h(
    "figure",
    { class: "chart" },
    h("figcaption", {}, h("span", { class: "title" }, title), readings),
    marks("values", format(top), format(top / 2), "0"),
    plot,
    marks("times", `${duration(span / 1000)} ago`, "now"),
  );
}
