// Keeps #live up to date, and says loudly when it cannot: silence must never read as good.

import { morph } from "./morph.js";
import { ringOnce, warn } from "./sound.js";

const LOST_AFTER_MS = 4000;
const GIVE_UP_MS = 10_000;
const live = document.getElementById("live");
const alarm = document.getElementById("alarm");
const warning = document.getElementById("warning");
const title = document.title;

/**
 * Polls `url`, with the fields of `form` if there is one. `ended` words the alarm for each status
 * that is final. Returns a function that asks afresh at once.
 */
export function follow(url, { form, ended, onDraw = () => {} }) {
  const ticks = new Worker(new URL("tick.js", import.meta.url));
  const address = new URL(url, location);
  let stamp = "";
  let heardAt = Date.now();
  let asking = null;

  async function ask() {
    const own = (asking = new AbortController());
    const timer = setTimeout(() => own.abort(), GIVE_UP_MS);
    const post = form && { method: "POST", body: new URLSearchParams(new FormData(form)) };
    try {
      address.searchParams.set("stamp", stamp);
      const response = await fetch(address, { ...post, signal: own.signal, redirect: "manual" });
      // A proxy that signs people on redirects once its own login has ended.
      const status = response.type === "opaqueredirect" ? 401 : response.status;
      if (status in ended) end(...ended[status]);
      else if (response.ok) show(await response.json());
    } catch {
      // The next tick tries again, and raises the alarm if this goes on.
    } finally {
      clearTimeout(timer);
      if (asking === own) asking = null;
    }
  }

  function show(update) {
    ({ stamp } = update);
    heardAt = Date.now();
    if (update.html !== undefined) {
      morph(live, update.html);
      ringOnce(update.rings);
      onDraw();
    }
    alarm.hidden = true;
    document.body.classList.remove("stale");
    if (warning.hidden && update.problems.length) warn();
    warning.hidden = !update.problems.length;
    warning.querySelector("span").textContent = `On the node, ${update.problems.join(" and ")}. Check images yourself.`;
    const flags = live.querySelectorAll(".asks").length;
    document.title = flags ? `(${flags}) ${title}` : title;
  }

  function end(heading, text, action) {
    ticks.terminate();
    ticks.onmessage = null;
    document.querySelector("main").replaceChildren(); // no patient stays on an unattended screen
    raise(heading, text);
    Object.assign(alarm.querySelector("a"), { hidden: !action, textContent: action });
  }

  ticks.onmessage = () => {
    if (Date.now() - heardAt > LOST_AFTER_MS) {
      const time = new Date(heardAt).toLocaleTimeString([], { hour12: false });
      raise("No contact with the node", `This page has not been updated since ${time}. Check images yourself.`);
    }
    if (!asking) ask();
  };
  ask();
  return () => {
    asking?.abort();
    stamp = "";
    ask();
  };
}

function raise(heading, text) {
  if (alarm.hidden) warn();
  const [strong, span] = alarm.querySelectorAll("strong, span");
  if (span.textContent !== text) [strong.textContent, span.textContent] = [heading, text];
  alarm.hidden = false;
  warning.hidden = true;
  document.body.classList.add("stale");
  document.title = `${heading} · ${title}`;
}

const NO_MORE = "New flags will not show here.";
export const LOGIN_ENDED = {
  400: ["This page is out of date", NO_MORE, "Reload"],
  401: ["You are logged out", NO_MORE, "Log in again"],
  403: ["You may no longer see this page", NO_MORE, "Reload"],
};
