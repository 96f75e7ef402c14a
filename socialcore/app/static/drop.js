// Sends dropped or chosen files to the app, one at a time, and says what became of each.

async function filesOf(entry) {
  if (entry.isFile) {
    const file = await new Promise((found, failed) => entry.file(found, failed));
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = entry.createReader();
  const files = [];
  for (;;) { // a folder is listed a hundred entries at a time
    const entries = await new Promise((found, failed) => reader.readEntries(found, failed));
    if (!entries.length) return files;
    for (const inner of entries) files.push(...(await filesOf(inner)));
  }
}

async function ask(address, options) {
  const reply = await fetch(address, options);
  if (!reply.ok) throw new Error((await reply.json()).detail);
}

async function send(zone, named) {
  const files = named.filter(([name]) => !/(^|\/)(\.|__MACOSX|Thumbs\.db|desktop\.ini)/.test(name));
  const status = zone.querySelector("[role=status]");
  const list = zone.querySelector("ul");
  const address = `/drop/${zone.dataset.slot}`;
  const stop = new AbortController();
  const cancel = Object.assign(document.createElement("button"), { textContent: "Cancel" });
  const complain = (textContent) =>
    list.append(Object.assign(document.createElement("li"), { textContent }));
  list.replaceChildren();
  if (!files.length) return complain("There is no file in that.");
  if (zone.ariaBusy) return complain("Wait until the earlier files have been added.");
  try {
    const hasFolder = files.some(([name]) => name.includes("/"));
    await ask(`${address}?files=${files.length}&has_folder=${hasFolder}`, { method: "POST" });
  } catch (error) {
    return complain(error.message);
  }
  zone.ariaBusy = "true";
  cancel.onclick = () => stop.abort();
  status.after(cancel);
  const start = Date.now();
  let added = 0;
  for (const [done, [name, body]] of files.entries()) {
    const left = Math.ceil(((Date.now() - start) / 1000) * (files.length / Math.max(done, 1) - 1));
    status.textContent = `Adding ${done + 1} of ${files.length}, ${left} s left`;
    try {
      if (body.size > zone.dataset.megabytes * 1e6) {
        throw new Error(`It is larger than ${zone.dataset.megabytes} MB.`);
      }
      const options = { method: "PUT", body, signal: stop.signal };
      await ask(`${address}?${new URLSearchParams({ name })}`, options);
      added += 1;
    } catch (error) {
      if (stop.signal.aborted) break;
      complain(`${name}: ${error.message}`);
    }
  }
  await fetch(`${address}/done`, { method: "POST" });
  cancel.remove();
  zone.ariaBusy = null;
  status.textContent = `Files added: ${added} of ${files.length}.`;
}

document.addEventListener("click", ({ target }) => {
  if (!target.dataset.choose) return;
  const input = Object.assign(document.createElement("input"), { type: "file", hidden: true });
  target.after(input); // or the browser may discard it while its dialog is open
  input[target.dataset.choose] = true;
  input.onchange = () => {
    const named = [...input.files].map((file) => [file.webkitRelativePath || file.name, file]);
    send(target.closest(".drop"), named);
  };
  input.click();
});

// A photo that misses its place must not replace the page.
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", async (event) => {
  event.preventDefault();
  const zone = event.target.closest(".drop");
  if (!zone) return;
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry ? filesOf(entry) : [[item.getAsFile().name, item.getAsFile()]];
  });
  send(zone, (await Promise.all(found)).flat());
});
