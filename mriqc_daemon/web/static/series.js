import { LOGIN_ENDED, follow } from "./live.js";
import { filters, isShortcut } from "./page.js";
import "./viewer.js";

follow(document.getElementById("live").dataset.url, {
  ended: { ...LOGIN_ENDED, 404: ["This series has been erased", "Go back to the worklist."] },
});

addEventListener("formdata", ({ formData }) => formData.set("filters", filters()));

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (!isShortcut(event)) {
    // Leave the note, so that the next key can answer.
    if (event.target.name === "note" && ["escape", "enter"].includes(key)) event.target.blur();
    return;
  }
  const controls = [...document.querySelectorAll("[aria-keyshortcuts]")];
  const control = controls.find((each) => each.getAttribute("aria-keyshortcuts") === key);
  if (control && !event.repeat) control.click();
  else if (key === "escape") document.querySelector("#who a")?.click();
  else document.querySelector("slice-viewer")?.press(event);
});
