// A number that outlasted somebody's session is saved only in their name. Whoever signs in at their
// tab instead is told of it.
import { keep, leftByOthers, recall } from "./drafts.js";

const TOLD = "told of unsaved cheques";
const note = document.getElementById("left-behind");
const untold = leftByOthers().filter(({ at }) => at > (recall(TOLD) ?? 0));

function describe({ by, values }) {
  const cheques = values.map(([, { file, position }]) => `${position} (${file})`).join(", ");
  return note.dataset.text.replace(/\{(person|cheques)\}/g, (_, name) => (name === "person" ? by : cheques));
}

if (untold.length) {
  note.querySelector("span").textContent = untold.map(describe).join(" ");
  note.hidden = false;
  note.querySelector("button").addEventListener("click", () => {
    keep(TOLD, Date.now());
    note.remove();
  });
}
