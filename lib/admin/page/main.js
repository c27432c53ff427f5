// Chooses the view by the address, and draws what surrounds it.

import { gate } from "./api.js";
import { find, h, show } from "./dom.js";
import { brief } from "./format.js";
import { onKey } from "./keys.js";
import { keepPolling, live } from "./live.js";
import { addressOf, badge, empty, failed } from "./parts.js";
import { forgetToken, shareToken, takeTokenFromAddress, token } from "./token.js";
import { audit } from "./views/audit.js";
import { chain } from "./views/chain.js";
import { event } from "./views/event.js";
import { events } from "./views/events.js";
import { outbox } from "./views/outbox.js";
import { overview } from "./views/overview.js";
import { schemas } from "./views/schemas.js";
import { signIn } from "./views/sign_in.js";
import { streams } from "./views/streams.js";

/** @import { View } from "./types.js" */

/** @type {{name: string, title: string, view: View, under?: string}[]} */
const PAGES = [
  { name: "", title: "Overview", view: overview },
  { name: "events", title: "Events", view: events },
  { name: "streams", title: "Streams", view: streams },
  { name: "outbox", title: "Dead letters", view: outbox },
  { name: "schemas", title: "Schemas", view: schemas },
  { name: "audit", title: "Audit", view: audit },
  { name: "event", title: "Event", view: event, under: "events" },
  { name: "chain", title: "Chain", view: chain, under: "events" },
];

let viewing = new AbortController();
/** @type {AbortController | undefined} */
let polling;

function place() {
  const [, name = "", query = ""] = location.hash.match(/^#\/([^?]*)\??(.*)$/) ?? [];
  const page = PAGES.find((known) => known.name === name);
  return { page, query: Object.fromEntries(new URLSearchParams(query)) };
}

function drawFrame() {
  const { page } = place();
  const { status, failure } = live;
  const dead = status?.relays.reduce((sum, relay) => sum + relay.dead, 0) ?? 0;
  const tabs = PAGES.filter(({ under }) => !under).map(({ name, title }) =>
    h(
      "a",
      {
        href: addressOf(name),
        "aria-current": name === (page?.under ?? page?.name) && "page",
        onclick: () => {
          if (location.hash === addressOf(name)) navigate();
        },
      },
      title,
      name === "outbox" && dead > 0 && badge("error", brief(dead)),
    ),
  );
  show(find("nav"), polling && tabs);
  const state = badge(failure ? "error" : "good", failure ? "stale" : "live");
  show(find("#contact"), polling && status && [h("bdi", {}, status.source), state]);
  show(find("#alarm"), polling && failure && `The figures are not current: ${failure}.`);
  const problems = status?.problems.length ?? 0;
  document.title = `${problems > 0 ? `(${problems}) ` : ""}${page?.title ?? "Not found"} · Stela`;
}

/** Ends the view that is shown, and returns the place for the next. */
function clearView() {
  viewing.abort();
  viewing = new AbortController();
  const root = h("div");
  find("main").replaceChildren(root);
  find("main").focus();
  scrollTo(0, 0);
  drawFrame();
  return root;
}

/** @param {boolean} wasRefused */
function askForToken(wasRefused) {
  polling?.abort();
  polling = undefined;
  forgetToken();
  signIn(clearView(), wasRefused, navigate);
}

function navigate() {
  takeTokenFromAddress();
  if (!token()) return askForToken(false);
  if (!polling) keepPolling(drawFrame, (polling = new AbortController()).signal);
  const root = clearView();
  const { page, query } = place();
  if (!page) return root.append(empty("There is no such view"));
  page.view(root, query, viewing.signal).catch((failure) => root.append(failed(failure)));
}

addEventListener("hashchange", navigate);
addEventListener("keydown", onKey);
gate.addEventListener("refused", () => askForToken(true));
navigate();
shareToken(navigate);
