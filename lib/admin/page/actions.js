// Buttons that change the store, and what they ask and say.

import { post, reasonOf } from "./api.js";
import { find, h, show } from "./dom.js";
import { counted } from "./format.js";
import { live, refresh } from "./live.js";

/** @import { Query, Relay } from "./types.js" */

const NOTICE_MS = 6000;
let noticeTimer = 0;

/**
 * @param {"good" | "error"} tone
 * @param {string} text
 */
function notify(tone, text) {
  const dismiss = () => show(find("#notice"));
  show(find("#notice"), h("p", { class: tone }, text, h("button", { onclick: dismiss }, "Close")));
  clearTimeout(noticeTimer);
  if (tone === "good") noticeTimer = setTimeout(dismiss, NOTICE_MS);
}

/**
 * @param {string} operation
 * @param {Query} query
 * @param {(report: any) => string} describe
 */
async function act(operation, query, describe) {
  try {
    notify("good", describe(await post(`outbox/${operation}`, query)));
  } catch (failure) {
    notify("error", `Cannot ${operation}: ${reasonOf(failure)}`);
  }
  refresh();
}

/**
 * @param {string} question
 * @param {string} consequence
 * @param {string} verb
 * @returns {Promise<boolean>}
 */
function confirmed(question, consequence, verb) {
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { "aria-label": question },
    h("h2", {}, question),
    h("p", {}, consequence),
    h("button", { onclick: () => dialog.close(), autofocus: true }, "Cancel"),
    h("button", { onclick: () => dialog.close(verb), class: "danger" }, verb),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === verb);
    };
  });
}

/**
 * @param {() => void} onclick
 * @param {string} label
 */
const changeButton = (onclick, label) => !live.readOnly && h("button", { onclick }, label);

/**
 * @param {string} name Of the relay.
 * @param {number} [position] Without one: every dead letter.
 */
export function redriveButton(name, position) {
  const onclick = () =>
    act("redrive", { name, position }, (done) => `Redrove ${counted(done.redriven, "event")}.`);
  return changeButton(onclick, position ? "Redrive" : "Redrive all");
}

/**
 * @param {string} name Of the relay.
 * @param {number} [position] Without one: every dead letter.
 */
export function skipButton(name, position) {
  const onclick = async () => {
    const question = position ? `Skip the event at ${position}?` : "Skip every dead letter?";
    const consequence = `"${name}" will never deliver what is skipped, and goes on with the rest of its stream. This cannot be undone.`;
    if (!(await confirmed(question, consequence, "Skip"))) return;
    const which = position ? { position } : { all: true };
    await act("skip", { name, ...which }, (done) => `Skipped ${counted(done.skipped, "event")}.`);
  };
  return changeButton(onclick, position ? "Skip…" : "Skip all…");
}

/** @param {Relay} relay */
export function pauseButton({ name, paused }) {
  const onclick = () =>
    act(paused ? "resume" : "pause", { name }, () => `${paused ? "Resumed" : "Paused"} "${name}".`);
  return changeButton(onclick, paused ? "Resume" : "Pause");
}
