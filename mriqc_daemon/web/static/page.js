// On every page behind the login: tell the node when a person is really there.

const REPORT_INTERVAL_MS = 20_000;
const token = document.querySelector('meta[name="csrf-token"]').content;
let reportedAt = Date.now();

function reportPresence() {
  if (Date.now() - reportedAt < REPORT_INTERVAL_MS) return;
  reportedAt = Date.now();
  const options = { method: "POST", headers: { "X-CSRFToken": token }, redirect: "manual" };
  fetch("/awake", options).catch(() => {}); // a live page says so itself if the node is lost
}

for (const type of ["keydown", "pointerdown", "wheel"]) {
  addEventListener(type, reportPresence, { passive: true, capture: true });
}

// Each tab comes back to the worklist as it was filtered there.
export const filters = () => sessionStorage.getItem("filters") ?? "";

addEventListener("click", ({ target }) => {
  const link = target.closest('a[href="/"]');
  if (link) link.search = filters();
});

/** Whether a key press is meant as a shortcut, and not for a field or for the browser. */
export function isShortcut({ target, ctrlKey, metaKey, altKey }) {
  const isField = target.matches("textarea, select, input:not([type=range], [type=checkbox])");
  return !(isField || ctrlKey || metaKey || altKey);
}

addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

addEventListener("click", ({ target }) => {
  const menu = document.querySelector("details.account");
  if (!menu.contains(target)) menu.open = false;
  if (target.matches("input[readonly]")) target.select();
});
