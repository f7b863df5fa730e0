// A stop is a dialog that takes all keys until the clerk ends it. It is heard as well as seen, because
// they are looking at the paper. Enter does not end it, because they press Enter without looking.
import { byId } from "./dom.js";

export const stop = byId("stop");
const reasons = byId("stop-why");
const SECONDS_BETWEEN_TONES = 0.16;
const SECONDS_OF_A_TONE = 0.13;
let audio;

function playTones(...pitches) {
  audio ??= new AudioContext();
  audio.resume();
  const volume = new GainNode(audio, { gain: 0.15 });
  volume.connect(audio.destination);
  pitches.forEach((frequency, index) => {
    const tone = new OscillatorNode(audio, { type: "square", frequency });
    tone.connect(volume);
    const start = audio.currentTime + index * SECONDS_BETWEEN_TONES;
    tone.start(start);
    tone.stop(start + SECONDS_OF_A_TONE);
  });
}

const alarm = () => playTones(440, 220, 220);
// A chime asks for a look at the screen, and stops nothing.
export const chime = () => playTones(660, 880);
// A beep confirms a skip or an undo.
export const beep = () => playTones(330);

// Returns the translated sentence that the dialog holds under this name, with its blanks filled in.
export function sentence(name, values = {}) {
  return stop.dataset[name].replace(/\{(\w+)\}/g, (_, key) => values[key]);
}

// Begins a stop with these sentences, or adds them to the stop that is open.
export function halt(...sentences) {
  if (!stop.open) reasons.replaceChildren();
  for (const text of sentences) {
    if (reasons.textContent.includes(text)) continue;
    const paragraph = document.createElement("p");
    paragraph.textContent = text;
    reasons.append(paragraph);
  }
  if (!stop.open) stop.showModal();
  alarm();
}

// The "end" event is sent at once. The dialog's own "close" event comes later, when the next digit
// may already have been keyed.
function end({ byMinus }) {
  stop.close();
  stop.dispatchEvent(new CustomEvent("end", { detail: { byMinus } }));
}

stop.querySelector("button").addEventListener("click", () => end({ byMinus: false }));

export function onStopKey(event) {
  const isLeftToTheBrowser = /^(F\d+|Tab)$/.test(event.key);
  if (isLeftToTheBrowser) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  if (event.repeat) return;
  const isMinus = event.key === "-" || event.code === "NumpadSubtract";
  if (isMinus || event.key === "Escape") end({ byMinus: isMinus });
  else if (event.key === "Enter") alarm();
}
