// The experiment, from consent to saving. Its words are in index.html, its options in settings.js.
"use strict";

function idIn(query) {
  const given = new Map([...query].map(([name, value]) => [name.toLowerCase(), value.trim()]));
  // A placeholder that was never filled in, like {{%PROLIFIC_PID%}}, would make all raters one.
  return SETTINGS.idParameters.map((name) => given.get(name.toLowerCase())).find((id) => id && !/[{}]/.test(id));
}

// Without an id, a reload resumes, but a new tab may be the next participant at a lab's computer.
async function anonymousRun() {
  const own = recallRun(recall("tab", "sessionStorage"));
  const last = recallRun(recall("last anonymous"));
  if (own || !last || last.saved) return own;
  return (await show(words("unfinished"), ["continue", "anew"])) === "continue" ? last : null;
}

// The first of: the link's deal, the host's count, a number in the id, this browser's own count.
async function dealNumber(query, id) {
  if (!SETTINGS.isDealt) return 1;
  const hostCount = () => Promise.race([host.count().catch(() => null), sleep(10000)]);
  const number = Math.abs(parseInt(query.get("deal")))
    || (await hostCount())
    || Number(/^\D*(\d{1,6})$/.exec(id)?.[1])
    || (recall("deal") ?? randomInt(1, DEALS)) + 1;
  remember("deal", number);
  return ((number - 1) % DEALS) + 1;
}

async function newRun(query, id) {
  // From a letter, so that no spreadsheet takes it for a number.
  const submission = `s${[...crypto.getRandomValues(new Uint8Array(11))].map((byte) => (byte % 36).toString(36)).join("")}`;
  const deal = await dealNumber(query, id);
  return {
    participant: id ?? `anonymous-${submission}`,
    anonymous: !id,
    submission,
    started: new Date().toISOString(),
    deal,
    steps: planSteps(deal, submission),
    done: 0,
    about: [],
    saved: false,
  };
}

async function main() {
  const query = await host.query();
  const id = idIn(query);
  run = id ? recallRun(id) : await anonymousRun();
  if (!run) {
    const answer = await show(`<div class="prose">${words("consent")}</div>`, ["agree", "decline"]);
    if (answer === "decline") return show(words("declined"));
    show(words("loading"));
    run = (id && recallRun(id)) || (await newRun(query, id)); // another tab may have begun meanwhile
  }
  keepRun();
  if (run.anonymous) {
    remember("tab", run.participant, "sessionStorage");
    remember("last anonymous", run.participant);
  }
  await runSteps();
  await (host.send ? sendToHost() : saveAsFile());
}

main();
