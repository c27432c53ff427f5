// Shows payloads. JSON is laid out without being parsed, so long numbers keep their digits.

import { h } from "./dom.js";
import { counted } from "./format.js";

/** @import { Entry } from "./types.js" */

const JSON_PIECE = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:"]+/g;
const MAX_LAID_OUT = 200_000;
const MAX_INDENT = 40;
const DUMPED_BYTES = 4096;

/** @param {Entry} entry */
const sizeOf = (entry) => `${counted(entry.bytes, "byte")} of ${entry.content_type || "data"}`;

/** @param {Entry} entry */
export function payloadLine(entry) {
  if (entry.text === undefined) return h("i", {}, sizeOf(entry));
  return h("code", {}, entry.text, entry.cut && "…");
}

/** @param {string} json */
function laidOut(json) {
  const pieces = json.match(JSON_PIECE) ?? [];
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(Math.min(depth, MAX_INDENT))}`;
  return pieces.map((piece, index) => {
    if (piece === "{" || piece === "[") depth += 1;
    if (piece === "}" || piece === "]") depth -= 1;
    if (piece === "{" || piece === "[" || piece === ",") return piece + newLine();
    if (piece === "}" || piece === "]") return newLine() + piece;
    if (piece === ":") return ": ";
    const kind = pieces[index + 1] === ":" ? "key" : piece.startsWith('"') ? "string" : "scalar";
    return h("span", { class: kind }, piece);
  });
}

/** @param {string} bytes One in each letter. */
function hexDump(bytes) {
  const hex = (/** @type {number} */ number, digits = 2) =>
    number.toString(16).padStart(digits, "0");
  const rows = bytes.match(/[^]{1,16}/g) ?? [];
  const lines = rows.map((row, index) => {
    const codes = [...row].map((letter) => hex(letter.charCodeAt(0))).join(" ");
    return `${hex(16 * index, 4)}  ${codes.padEnd(47)}  ${row.replace(/[^ -~]/g, ".")}`;
  });
  return lines.join("\n");
}

/** @param {Entry} entry */
export function payloadBlock(entry) {
  const { text, event } = entry;
  const bytes = atob(event.data_base64 ?? "");
  const isJson = "data" in event && event.data !== text;
  const isWhole = !entry.cut && (text !== undefined || bytes.length <= DUMPED_BYTES);
  const body =
    text === undefined
      ? hexDump(bytes.slice(0, DUMPED_BYTES))
      : isJson && text.length <= MAX_LAID_OUT
        ? laidOut(text)
        : text;
  return h(
    "div",
    { class: "card payload" },
    entry.undecoded && h("p", { class: "warning" }, entry.undecoded),
    entry.bytes === 0 && h("p", {}, "The event has no payload."),
    body && h("pre", { tabindex: 0 }, body),
    !isWhole &&
      h(
        "p",
        {},
        `There are ${sizeOf(entry)}. For all of it, run `,
        h("code", {}, `stela read STORE --from ${event.position} --limit 1 --json`),
      ),
  );
}
