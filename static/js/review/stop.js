// A stop is seen and heard, because the clerk is looking at the paper. Enter does not end it: they
// press Enter without looking.

export const stop = document.getElementById("stop");
const why = document.getElementById("stop-why");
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

// Each cause names one of the dialog's sentences.
export function halt(causes, values = {}) {
  if (!stop.open) why.replaceChildren();
  for (const cause of [causes].flat()) {
    const textContent = stop.dataset[cause].replace(/\{(\w+)\}/g, (_, name) => values[name]);
    if (!why.textContent.includes(textContent)) why.append(Object.assign(document.createElement("p"), { textContent }));
  }
  if (!stop.open) stop.showModal();
  alarm();
}

// The dialog's own "close" event comes later, when the next digit may already have been keyed.
function end() {
  stop.close();
  stop.dispatchEvent(new Event("end"));
}

stop.querySelector("button").addEventListener("click", end);

export function onStopKey(event) {
  const isEnd = ["-", "Escape"].includes(event.key) || event.code === "NumpadSubtract";
  if (/^(F\d+|Tab)$/.test(event.key)) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  if (event.repeat) return;
  if (isEnd) end();
  else if (event.key === "Enter") alarm();
}
