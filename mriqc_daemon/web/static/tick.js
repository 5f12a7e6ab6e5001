// Browsers slow the timers of a page that is covered by another window, but not a worker's.
setInterval(() => postMessage(null), 300);
