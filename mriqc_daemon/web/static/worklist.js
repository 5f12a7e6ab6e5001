import { LOGIN_ENDED, follow } from "./live.js";
import { isShortcut } from "./page.js";

const TYPING_PAUSE_MS = 250;
const FLASH_MS = 8000;
const form = document.getElementById("filters");
const fields = form.elements;
const refresh = follow(form.getAttribute("action"), { form, ended: LOGIN_ENDED, onDraw: offerNewScanners });
let typing;

/** The search stays out of the address, since browsers and proxies keep addresses. */
function rememberFilters() {
  const pairs = ["scanner", "status", "date", "page"].map((name) => [name, fields[name].value]);
  const query = new URLSearchParams(pairs.filter(([, value]) => value)).toString();
  history.replaceState(null, "", query ? `?${query}` : location.pathname);
  sessionStorage.setItem("filters", query);
}

function turnTo(page) {
  fields.page.value = page > 1 ? page : "";
  rememberFilters();
  refresh();
}

function offerNewScanners() {
  const offered = [...fields.scanner.options].map((option) => option.value);
  for (const { dataset, firstChild } of document.querySelectorAll("[data-scanner]")) {
    if (!offered.includes(dataset.scanner)) fields.scanner.add(new Option(firstChild.textContent, dataset.scanner));
  }
}

function move(by) {
  const tiles = [...document.querySelectorAll(".tile")];
  tiles[Math.max(tiles.indexOf(document.activeElement) + by, 0)]?.focus();
}

form.addEventListener("input", ({ target }) => {
  clearTimeout(typing);
  typing = setTimeout(turnTo, target === fields.q ? TYPING_PAUSE_MS : 0, 1);
});

addEventListener("click", ({ target }) => {
  const page = target.closest("[data-page]")?.dataset.page;
  if (!page) return;
  turnTo(Number(page));
  scrollTo(0, 0);
});

const SHORTCUTS = {
  n: () => document.querySelector(".tile.asks")?.click(),
  j: () => move(1),
  k: () => move(-1),
  "/": () => fields.q.focus(),
};

addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target === fields.q) {
    event.preventDefault();
    move(0);
  }
  const action = isShortcut(event) && SHORTCUTS[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action();
});

rememberFilters();
setTimeout(() => document.querySelector(".flash")?.remove(), FLASH_MS);
