// usage: node browser.mjs SCENARIO LINK
// Drives the dashboard at LINK, whose store browser_test.cpp has filled. CHROMIUM names the browser.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { chromium } from "playwright-core";

const [scenario, link] = process.argv.slice(2);
const { origin, hash } = new URL(link);
const token = hash.replace("#token=", "");
const markup = '<img src=x onerror="window.injected=1">&#';

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim(),
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
  ],
});
const context = await browser.newContext();
const requested = [];
const complaints = [];
context.on("request", (request) => requested.push(request.url()));
context.on("weberror", (failure) => complaints.push(failure.error().stack));
context.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
const page = await context.newPage();

const see = (text, within = page) => within.getByText(text).first().waitFor();
const follow = (name) => page.getByRole("link", { name }).first().click();
const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
const column = (number) => page.locator(`td:nth-child(${number})`).allTextContents();

async function seeAsText() {
  await see(markup, page.locator("main"));
  assert.equal(await page.locator("main img").count(), 0);
  assert.equal(await page.evaluate(() => window.injected), undefined);
}

async function search(fields, outcome) {
  await follow("Events");
  await see("50 events shown");
  for (const [label, value] of Object.entries(fields)) await page.getByLabel(label).fill(value);
  await page.keyboard.press("Enter");
  await see(outcome);
}

function checkRequests() {
  assert.deepEqual(complaints, []);
  assert.deepEqual(
    requested.filter((url) => !url.startsWith(`${origin}/`)),
    [],
  );
  assert.deepEqual(
    requested.filter((url) => url.split("#")[0].includes(token)),
    [],
  );
}

async function views() {
  await page.goto(link);
  await see("has 1 dead letter");
  await see(`count ${markup}`);
  await seeAsText();
  assert.equal(page.url(), `${origin}/#/`);
  for (const title of ["Append rate", "Commit latency", "Lag"]) {
    const line = page.getByRole("img", { name: title }).locator('.line[d*="L"]').first();
    await line.waitFor({ state: "attached" });
    assert.doesNotMatch(await line.getAttribute("d"), /NaN|Infinity/);
  }

  await page.keyboard.press("/");
  await see("50 events shown");
  assert.equal(await page.evaluate(() => document.activeElement.name), "stream");
  await press("Show more");
  await see("100 events shown");
  assert.equal(new Set(await column(1)).size, 100);
  await search({ Stream: "order-1", Since: "1h" }, "2 events, and no more");
  assert.deepEqual(await column(5), ["Shipped", "Placed"]);
  await search({ Type: "Placed", Until: "2001-01-01" }, "No event matches");
  await search({ "Correlation id": "request-1" }, "4 events, and no more");
  await see('{"cents":250}');
  await search({ "Event id": "placed" }, "1 event, and no more");
  await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  await see('"big": 12345678901234567890123');
  await see("published");
  await follow("Show its chain");
  await see("4 events, and no more");
  assert.deepEqual(await column(4), ["Placed", "└─ Reserved", "   └─ Shipped", "└─ Deposited"]);

  await page.goto(`${origin}/#/streams?tenant=${encodeURIComponent(markup)}`);
  await seeAsText();
  await follow(markup);
  await see("1 event, and no more");
  await seeAsText();
  await follow(/^5$/);
  await see("Delivery");
  await seeAsText();
  await follow("Show its chain");
  await see("1 event, and no more");
  await seeAsText();
  await follow("Dead letters");
  await see("Redrive all");
  await seeAsText();
  await follow("Schemas");
  await follow("Withdrawn");
  await see("table Withdrawn");

  const tab = await context.newPage();
  await tab.goto(`${origin}/#/event?position=6`);
  await see(markup, tab.locator("pre"));
  checkRequests();
  await page.bringToFront();
  await page.goto(`${origin}/#/events?since=soon`);
  await see("soon", page.locator("main").getByRole("alert"));
}

async function actions() {
  await page.goto(`${origin}/#/outbox`);
  await page.getByLabel("Token").fill(token);
  await press("Open");
  const row = (position) => page.locator(`tr[data-key="${position}"]`);
  await press("Skip…", row(1));
  await press("Cancel");
  await press("Redrive", row(1));
  await see("Redrove 1 event.");
  await row(1).waitFor({ state: "detached" });
  await press("Skip…", row(3));
  await press("Skip");
  await see("No dead letters");
  await follow("Overview");
  await see("Nothing needs attention.");
  await press("Pause");
  await see("Resume");
  await follow("Audit");
  await see("dashboard", page.locator("table"));
  checkRequests();

  await page.goto(`${origin}/#token=not-the-token-at-all`);
  await see("That token was refused");
}

async function looking() {
  const changes = page.getByRole("button", { name: /Pause|Redrive|Skip/ });
  await page.goto(link);
  await page.getByRole("heading", { name: "billing" }).waitFor();
  assert.equal(await changes.count(), 0);
  await follow("Dead letters");
  await page.locator('tr[data-key="1"]').waitFor();
  assert.equal(await changes.count(), 0);
  checkRequests();
}

// The stranger is even given the token, and the dashboard is open in another tab.
async function strangers() {
  await page.goto(link);
  await see("has 1 dead letter");
  const site = createServer((_, response) =>
    response.setHeader("Content-Type", "text/html").end("<body>"),
  );
  await once(site.listen(0, "127.0.0.1"), "listening");
  for (const host of ["127.0.0.1", "localhost"]) {
    const stranger = await context.newPage();
    await stranger.goto(`http://${host}:${site.address().port}/`);
    const skip = `${origin}/api/outbox/skip?all=true`;
    const outcomes = await stranger.evaluate(
      ([origin, skip, token]) => {
        const headers = { Authorization: `Bearer ${token}` };
        const attempts = [
          fetch(`${origin}/api/events`, { headers }),
          fetch(skip, { method: "POST", headers }),
          fetch(skip, { method: "POST", mode: "no-cors" }),
        ];
        return Promise.allSettled(attempts).then((all) => all.map(({ status }) => status));
      },
      [origin, skip, token],
    );
    assert.deepEqual(outcomes, ["rejected", "rejected", "rejected"]);

    await stranger.evaluate(
      (src) =>
        new Promise((onload) =>
          document.body.append(Object.assign(document.createElement("iframe"), { src, onload })),
        ),
      link,
    );
    assert.equal(await stranger.frameLocator("iframe").locator("a.brand").count(), 0);

    await stranger.evaluate((action) => {
      const form = Object.assign(document.createElement("form"), { action, method: "POST" });
      document.body.appendChild(form).submit();
    }, skip);
    await see("requests from other sites are refused", stranger);
  }
  site.close();
}

try {
  await { views, actions, looking, strangers }[scenario]();
} catch (failure) {
  console.error(failure, complaints, await page.locator("body").innerText());
  process.exitCode = 1;
}
await browser.close();
process.exit();
