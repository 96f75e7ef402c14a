// Loading the photos ahead of their trials.
"use strict";

const PHOTO_TIMEOUT_MS = 20000;
const loads = new Map();

// Resolve to the photo's element, or to null if it does not load.
function loadPhoto(code) {
  if (!loads.has(code)) {
    const load = new Promise((resolve) => {
      const image = Object.assign(new Image(), { alt: "", draggable: false });
      image.onload = () => resolve(image);
      image.onerror = () => resolve(null);
      setTimeout(resolve, PHOTO_TIMEOUT_MS, null);
      image.src = `images/${code}.jpg`;
    });
    loads.set(code, load);
    load.then((image) => image || loads.delete(code));
  }
  return loads.get(code);
}

async function preloadPhotos(codes) {
  for (const code of new Set(codes)) await loadPhoto(code);
}

// Resolve to a trial's photos, ready to paint, or to null if the participant skips it.
async function photosOrSkip(codes) {
  do {
    const notice = setTimeout(() => show(words("loading")), 500);
    const images = await Promise.all(codes.map(loadPhoto));
    await Promise.allSettled(images.map((image) => image?.decode()));
    clearTimeout(notice);
    page.replaceChildren();
    if (images.every(Boolean)) return images;
  } while ((await show(words("unloaded"), ["retry", "skip"])) === "retry");
  return null;
}
