// What the HTTP API answers with, as far as the page reads it. Only type checkers load this file.

/**
 * @typedef {object} Relay
 * @property {string} name
 * @property {string} transport
 * @property {string} topic
 * @property {number} pending
 * @property {number} retrying
 * @property {number} held
 * @property {number} dead
 * @property {boolean} running
 * @property {boolean} paused
 * @property {string | null} pending_since
 * @property {string | null} outage_since
 */

/** @typedef {{version: number, position: number, error: string}} Build */
/** @typedef {{name: string, live: Build | null, next: Build | null}} Projection */
/** @typedef {{severity: string, kind: string, text: string, run: string}} Problem */

/**
 * @typedef {object} Status
 * @property {string} source
 * @property {number} position
 * @property {number} streams
 * @property {string | null} commit_time
 * @property {{state: string}} service
 * @property {Relay[]} relays
 * @property {Projection[]} projections
 * @property {Problem[]} problems
 */

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {number} [value]
 * @property {number} [count]
 * @property {{le: number, count: number}[]} [buckets] Each counts those below it too.
 */

/**
 * @typedef {object} Entry
 * @property {Record<string, string>} event A CloudEvent.
 * @property {string} commit_time
 * @property {string} content_type
 * @property {number} bytes
 * @property {boolean} cut
 * @property {string} [text]
 * @property {string} [undecoded]
 */

/**
 * @typedef {object} Publication
 * @property {number} position
 * @property {string} stream
 * @property {string} tenant
 * @property {number} version
 * @property {string} state
 * @property {number} attempts
 * @property {string} error
 * @property {string | null} time
 */

/** @typedef {Record<string, string | number | boolean | undefined>} Query */

/**
 * Fills `root`, and stops all that it does at `signal`.
 * @typedef {(root: HTMLElement, query: Record<string, string>, signal: AbortSignal) => Promise<void>} View
 */

export {};
