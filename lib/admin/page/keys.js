// Keyboard shortcuts.

import { find } from "./dom.js";

/** @param {number} step */
function moveAmongRows(step) {
  const rows = [...document.querySelectorAll("tbody tr:has(a)")];
  const current = rows.findIndex((row) => row.contains(document.activeElement));
  rows[current < 0 ? 0 : current + step]?.querySelector("a")?.focus();
}

function goToSearch() {
  const focus = () => find("main").querySelector("input")?.focus();
  if (find("main").querySelector("input")) return focus();
  addEventListener("hashchange", focus, { once: true });
  location.hash = "#/events";
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
  if (event.target instanceof HTMLInputElement) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (event.key === "/") goToSearch();
  else if (event.key === "j") moveAmongRows(1);
  else if (event.key === "k") moveAmongRows(-1);
  else if (/^[1-9]$/.test(event.key)) find("nav").querySelectorAll("a")[+event.key - 1]?.click();
  else return;
  event.preventDefault();
}
