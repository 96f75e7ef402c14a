// Answering by keyboard.
"use strict";

const SECOND_DIGIT_MS = 1000; // how long a typed 1 waits for the 0 of 10
let typedOne = null; // { button, timer, time } during that wait

const buttonFor = (response) =>
  document.querySelector(`#trials button[data-choice="${RESPONSES.indexOf(response)}"]:enabled`);

function forgetTyping() {
  clearTimeout(typedOne?.timer);
  typedOne = null;
}

function typeDigit(digit) {
  if (typedOne) return (digit === 0 ? buttonFor(10) : typedOne.button).click();
  const button = buttonFor(digit === 0 && !RESPONSES.includes(0) ? 10 : digit);
  if (!button || digit !== 1 || !RESPONSES.includes(10)) return button?.click();
  button.classList.add("typed");
  typedOne = { button, timer: setTimeout(() => button.click(), SECOND_DIGIT_MS), time: performance.now() };
}

addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  // By the key's place too, for keyboards whose digits need Shift.
  const digit = /^\d$/.test(event.key) ? event.key : /^Digit(\d)$/.exec(event.code)?.[1];
  if (digit) typeDigit(Number(digit));
  else if (event.key === "ArrowLeft") buttonFor("left")?.click();
  else if (event.key === "ArrowRight") buttonFor("right")?.click();
  else if (event.key === "Enter" && !event.target.matches("button, a, input")) {
    (typedOne?.button ?? page.querySelector("button:only-of-type"))?.click();
  }
});
