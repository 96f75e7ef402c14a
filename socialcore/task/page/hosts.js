// Where answers go. A host's `send` resolves only once the server has confirmed that it has them.
// `count` gives the participant's place in line, from 1, where the host can count.
"use strict";

const STATIC_SITE = {
  query: async () => new URLSearchParams(location.search),
  count: async () => null,
  leave: () => SETTINGS.finishUrl && location.assign(SETTINGS.finishUrl),
};

const OWN_SERVER = {
  ...STATIC_SITE,
  async send(csv) {
    const reply = await fetch(SETTINGS.sendTo, { method: "POST", body: csv, signal: AbortSignal.timeout(30000) });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`HTTP ${reply.status}`);
    if (text.includes(run.submission)) return;
    // A login page, a Wi-Fi portal and a script that failed all answer 200.
    if (reply.redirected) throw new Error("The request was redirected.");
    if (/^\s*<|<(html|form)\b/i.test(text)) throw new Error("The reply was a web page.");
    const said = await new Response(text).json().catch(() => null);
    if (said?.error || said?.success === false || said?.ok === false) throw new Error(text.slice(0, 200));
  },
};

async function askDataPipe(endpoint, fields, timeout) {
  const reply = await fetch(new URL(`../${endpoint}/`, new URL(SETTINGS.sendTo.replace(/\/?$/, "/"), location)), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ experimentID: SETTINGS.experimentId, ...fields }),
    redirect: "error",
    signal: AbortSignal.timeout(timeout),
  });
  return { ...(await reply.json().catch(() => null)), status: reply.status };
}

const DATAPIPE = {
  ...STATIC_SITE,
  count: async () => (await askDataPipe("condition", {}, 10000)).condition + 1,
  async send(data, filename) {
    const { status, error } = await askDataPipe("data", { filename, data }, 65000); // it stops at 60 s
    // 202: kept, and queued for storage. A file of this name is from a try whose reply was lost.
    if (status === 201 || status === 202 || /^(OSF_)?FILE_EXISTS$/.test(error)) return;
    throw new Error(error ?? `HTTP ${status}`);
  },
};

const JATOS = {
  async query() {
    if (!window.jatos) return STATIC_SITE.query(); // a look at the page outside JATOS
    await new Promise((resolve) => jatos.onLoad(resolve));
    return new URLSearchParams(jatos.urlQueryParameters);
  },
  // Of two participants who write to the batch session at once, JATOS refuses one.
  count: () => retry(5, () => 200 + 600 * Math.random(), async () => {
    const count = (jatos.batchSession.get("deals") ?? 0) + 1;
    await jatos.batchSession.set("deals", count);
    return count;
  }),
  send: async (csv) => jatos.submitResultData(csv), // it replaces, so a second try adds nothing
  leave: () => (SETTINGS.finishUrl ? jatos.endStudyAndRedirect(SETTINGS.finishUrl) : jatos.endStudy()),
};

async function retry(tries, wait, action) {
  for (let tried = 1; ; tried++) {
    try {
      return await action();
    } catch (error) {
      if (tried === tries) throw error;
      await sleep(wait(tried));
    }
  }
}

const host = { datapipe: DATAPIPE, jatos: JATOS }[SETTINGS.host] ?? (SETTINGS.sendTo ? OWN_SERVER : STATIC_SITE);
