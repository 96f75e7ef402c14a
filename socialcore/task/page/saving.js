// The run as a CSV, and getting it to the researcher.
"use strict";

// Behind a space, a spreadsheet takes nothing for a formula. Readers of ratings trim it.
function cell(value) {
  return `"${String(value ?? "").replace(/^[=+\-@\t\r]/, " $&").replaceAll('"', '""')}"`;
}

function csv() {
  const rows = run.steps.filter((step) => step.task).map((step, index) => {
    const [first, second] = step.photos;
    const values = {
      ...run,
      ...step,
      socialcore_task: 2, // the format
      rater: run.participant,
      face: first,
      left: first,
      right: second,
      chosen: step.photos[RESPONSES.indexOf(step.response)],
      trial_type: "html-button-response",
      trial_index: index,
    };
    return [...SETTINGS.columns.map((name) => values[name]), ...SETTINGS.ask.map((_, at) => run.about[at])];
  });
  return [[...SETTINGS.columns, ...SETTINGS.ask], ...rows].map((row) => `${row.map(cell).join(",")}\r\n`).join("");
}

function fileName() {
  const who = run.anonymous ? "anonymous" : run.participant.replace(/[^\w-]/g, "_").slice(0, 60);
  return `ratings-${who}-${run.submission}.csv`;
}

function download() {
  const href = URL.createObjectURL(new Blob([csv()], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: fileName() }).click();
}

async function saveAsFile() {
  if (!run.saved) download();
  run.saved = true;
  keepRun();
  const buttons = run.anonymous ? ["save", "anew"] : ["save"];
  while ((await show(words("saved", { file: fileName() }), buttons)) === "save") download();
  remember("tab", null, "sessionStorage");
  location.reload();
}

async function offerFile(reason) {
  let html = words("unsent", { reason });
  while ((await show(html, ["resend", "save"])) === "save") {
    download();
    html = words("saved", { file: fileName() });
  }
}

// The only way to the finish URL leads through the host's confirmation.
async function sendToHost() {
  while (!run.saved) {
    show(words("sending"));
    try {
      await retry(3, (tried) => 1500 * tried, () => host.send(csv(), fileName()));
      Object.assign(run, { saved: true, steps: [], about: [] }); // the browser need not keep them
      keepRun();
    } catch (error) {
      await offerFile(error?.message ?? error);
    }
  }
  const onwards = show(words("sent"), SETTINGS.finishUrl ? ["continue"] : []);
  onwards.then(STATIC_SITE.leave);
  host.leave();
}
