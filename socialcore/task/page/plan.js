// Which traits and faces a participant gets, and in what order.
"use strict";

const DEALS = 1000; // they then start over
const jsPsych = initJsPsych({ display_element: "trials" });
const { shuffle, randomInt, setSeed } = jsPsych.randomization;

const range = (length, first = 0) => Array.from({ length }, (_, index) => first + index);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const isChoice = SETTINGS.design === "choose";
const RESPONSES = isChoice
  ? ["left", "right"]
  : range(SETTINGS.scale[1] - SETTINGS.scale[0] + 1, SETTINGS.scale[0]);

function lowestFirst(items, cost) {
  const costed = shuffle(items).map((item) => [cost(item), item]);
  return costed.sort((one, other) => one[0] - other[0]).map(([, item]) => item);
}

// The traits and faces of deal 1, 2, 3… Each deal takes what the earlier ones have used least, and
// every browser replays them from the same seed, so that a number is all that they need to share.
function deal(number) {
  setSeed("deal");
  const blocks = SETTINGS.traits.map(() => 0);
  const people = SETTINGS.people.map((codes) => codes.map((code) => ({ code, uses: [...blocks] })));
  for (let turn = 1; ; turn++) {
    const traits = lowestFirst(range(blocks.length), (trait) => blocks[trait]).slice(0, SETTINGS.traitsEach);
    // Steeply, so that being ahead on one trait is not made up for by being behind on another.
    const least = traits.map((trait) => Math.min(...people.flat().map((photo) => photo.uses[trait])));
    const uses = (photo) => sum(traits.map((trait, at) => (1 + photo.uses[trait] - least[at]) ** 3));
    const offers = people.map((photos) => {
      const [photo] = lowestFirst(photos, uses);
      // Between equals, the person with more photos that are still due goes first.
      const due = photos.filter((other) => uses(other) === uses(photo)).length;
      return { photo, cost: uses(photo) + 0.5 / due };
    });
    const photos = lowestFirst(offers, (offer) => offer.cost).slice(0, SETTINGS.facesEach).map((offer) => offer.photo);
    if (turn === number) {
      return { traits: traits.map((trait) => SETTINGS.traits[trait]), faces: photos.map((photo) => photo.code) };
    }
    for (const trait of traits) {
      blocks[trait]++;
      for (const photo of photos) photo.uses[trait]++;
    }
  }
}

// In a ring of pairs, each face is once on the left and once on the right, and all are linked.
function ring(faces) {
  return shuffle(faces.map((face, index) => [face, faces[(index + 1) % faces.length]]));
}

function blockTrials(trait, faces) {
  const first = isChoice ? ring(shuffle(faces)) : shuffle(faces).map((face) => [face]);
  // Second looks come last, and none straight after its first.
  const again = shuffle(first.slice(0, -1)).slice(0, Math.round(SETTINGS.repeats * first.length));
  const task = isChoice ? "choice" : "rating";
  const trials = [
    ...first.map((photos) => ({ task, trait, photos, repeat: false })),
    ...again.map((photos) => ({ task, trait, photos: [...photos].reverse(), repeat: true })),
  ];
  for (let made = 0; made < SETTINGS.checks; made++) {
    const check = { task: "attention_check", photos: [], expected: shuffle(RESPONSES)[0] };
    trials.splice(randomInt(1, trials.length), 0, check);
  }
  return trials;
}

// Every step after consent: a page, or a trial, which is a row of the data.
function planSteps(number, seed) {
  const { traits, faces } = deal(number);
  setSeed(seed);
  const blocks = shuffle(traits).flatMap((trait, index) => [
    { page: "block", trait, part: index + 1, parts: traits.length },
    ...blockTrials(trait, faces),
  ]);
  const questions = SETTINGS.ask.length ? [{ page: "ask" }] : [];
  return [{ page: "instructions", faces: faces.length }, ...blocks, ...questions];
}
