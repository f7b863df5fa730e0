// A stop is seen and heard, because the clerk is looking at the paper. Enter does not end it: they
// press Enter without looking.
import { byId } from "./dom.js";

export const stop = byId("stop");
const why = byId("stop-why");
let audio;

export function sound(...pitches) {
  audio ??= new AudioContext();
  audio.resume();
  const volume = new GainNode(audio, { gain: 0.15 });
  volume.connect(audio.destination);
  pitches.forEach((frequency, index) => {
    const tone = new OscillatorNode(audio, { type: "square", frequency });
    tone.connect(volume);
    tone.start(audio.currentTime + index * 0.16);
    tone.stop(audio.currentTime + index * 0.16 + 0.13);
  });
}

const alarm = () => sound(440, 220, 220);
// It asks for a look at the screen, and stops nothing.
export const chime = () => sound(660, 880);

// The dialog holds each sentence under a name.
export const sentence = (name, values = {}) => stop.dataset[name].replace(/\{(\w+)\}/g, (_, key) => values[key]);

export function halt(...sentences) {
  if (!stop.open) why.replaceChildren();
  for (const textContent of sentences) {
    if (why.textContent.includes(textContent)) continue;
    why.append(Object.assign(document.createElement("p"), { textContent }));
  }
  if (!stop.open) stop.showModal();
  alarm();
}

// The dialog's own "close" event comes later, when the next digit may already have been keyed.
function end(byMinus) {
  stop.close();
  stop.dispatchEvent(new CustomEvent("end", { detail: { byMinus } }));
}

stop.querySelector("button").addEventListener("click", () => end(false));

export function onStopKey(event) {
  if (/^(F\d+|Tab)$/.test(event.key)) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  if (event.repeat) return;
  const isMinus = event.key === "-" || event.code === "NumpadSubtract";
  if (isMinus || event.key === "Escape") end(isMinus);
  else if (event.key === "Enter") alarm();
}
