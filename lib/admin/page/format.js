// Numbers, times and payloads in words.

const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const BRIEF = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number | string} number */
export const grouped = (number) => GROUPED.format(Number(number));

/** @param {number} number */
export const brief = (number) => BRIEF.format(number);

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} seconds */
export function duration(seconds) {
  /** @type {[number, string][]} */
  const units = [
    [86400, "d"],
    [3600, "h"],
    [60, "min"],
    [1, "s"],
    [1e-3, "ms"],
    [1e-6, "µs"],
  ];
  const [size, unit] = units.find(([least]) => seconds >= least) ?? [Infinity, "ms"];
  const amount = seconds / size;
  return `${amount < 10 ? Number(amount.toFixed(1)) : Math.round(amount)} ${unit}`;
}

/** @param {string} time */
export function age(time) {
  const seconds = Math.floor((Date.now() - Date.parse(time)) / 1000);
  return seconds < 1 ? "under 1 s" : duration(seconds);
}

/** @param {string | null} time In RFC 3339 and UTC. */
export function moment(time) {
  if (!time) return "";
  const [whole, fraction = ""] = time.slice(0, -1).split(".");
  return `${whole.replace("T", " ")}.${fraction.padEnd(3, "0").slice(0, 3)}`;
}
