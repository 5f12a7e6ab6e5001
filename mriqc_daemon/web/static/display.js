import { follow } from "./live.js";

follow(document.getElementById("live").dataset.url, {
  ended: { 404: ["This display link has been revoked", "Ask an administrator for a new one."] },
});
