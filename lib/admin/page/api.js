// Calls to the HTTP API.

import { token } from "./token.js";

/** @import { Query } from "./types.js" */

const PATIENCE_MS = 30_000;

/** Hears "refused" when the token is not accepted. */
export const gate = new EventTarget();

/** @param {Query} query Empty values are left out. */
export function encoded(query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text && `?${text}`;
}

/**
 * @param {string} method
 * @param {string} operation
 * @param {Query} query
 * @param {AbortSignal[]} signals
 * @returns {Promise<any>}
 */
async function call(method, operation, query, signals) {
  const sent = token();
  const response = await fetch(`api/${operation}${encoded(query)}`, {
    method,
    // A header takes nothing but Latin-1, and no token has anything else.
    headers: { Authorization: `Bearer ${sent.replace(/[^!-~]/g, "?")}` },
    signal: AbortSignal.any([...signals, AbortSignal.timeout(PATIENCE_MS)]),
  }).catch((cause) => {
    throw new Error("the dashboard does not answer", { cause });
  });
  if (response.ok) return response.json();
  if (response.status === 401 && sent === token()) gate.dispatchEvent(new Event("refused"));
  const body = await response.json().catch(() => null);
  throw new Error(body?.error?.message ?? `the answer was HTTP ${response.status}`);
}

/**
 * @param {string} operation
 * @param {Query} query
 * @param {AbortSignal} signal
 */
export const get = (operation, query, signal) => call("GET", operation, query, [signal]);

/**
 * @param {string} operation
 * @param {Query} query
 */
export const post = (operation, query) => call("POST", operation, query, []);

/** @param {unknown} failure */
export const reasonOf = (failure) => (failure instanceof Error ? failure.message : String(failure));
