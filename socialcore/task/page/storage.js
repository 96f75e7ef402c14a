// A participant's run (the steps in order, with the answers so far), kept in the browser.
"use strict";

const PREFIX = "socialcore ";
let run = null;
let isKept = false;
let isBehind = false; // another tab has gone on with this run

// A browser may refuse storage. The task then runs, but cannot resume.
function recall(name, storage = "localStorage") {
  try {
    return JSON.parse(window[storage].getItem(`${PREFIX}${SETTINGS.id} ${name}`));
  } catch {
    return null;
  }
}

function remember(name, value, storage = "localStorage") {
  try {
    window[storage].setItem(`${PREFIX}${SETTINGS.id} ${name}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

const recallRun = (participant) => recall(`run ${participant}`);

function keepRun() {
  if (isBehind) return;
  const keep = () => remember(`run ${run.participant}`, run);
  isKept = keep() || (forgetSavedRuns() && keep());
}

// Make room on a lab's computer. Returns whether there were any.
function forgetSavedRuns() {
  try {
    const ours = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    const saved = ours.filter((key) => JSON.parse(localStorage.getItem(key))?.saved);
    saved.forEach((key) => localStorage.removeItem(key));
    return saved.length > 0;
  } catch {
    return false;
  }
}

// Two tabs would give one trial two answers, so the one that falls behind stops.
addEventListener("storage", (event) => {
  if (!run || event.key !== `${PREFIX}${SETTINGS.id} run ${run.participant}`) return;
  isBehind = true;
  page.replaceChildren();
  document.getElementById("task").innerHTML = `<div id="page">${words("elsewhere")}</div>`;
});

addEventListener("beforeunload", (event) => {
  if (run && !run.saved && !isKept) event.preventDefault();
});
