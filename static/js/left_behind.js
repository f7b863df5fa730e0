// A number that outlasted somebody's session is saved only in their name. Whoever signs in at their
// tab instead is told of it.
import { keep, leftByOthers, recall } from "./drafts.js";

// The time at which this person last dismissed the note is kept under this subject.
const TOLD = "told of unsaved cheques";
const note = document.getElementById("left-behind");
const toldAt = recall(TOLD) ?? 0;
const untold = leftByOthers().filter((draft) => draft.at > toldAt);

function describe(draft) {
  const cheques = draft.values.map(([, { file, position }]) => `${position} (${file})`);
  const blanks = { person: draft.by, cheques: cheques.join(", ") };
  return note.dataset.text.replace(/\{(person|cheques)\}/g, (_, name) => blanks[name]);
}

if (untold.length) {
  note.querySelector("span").textContent = untold.map(describe).join(" ");
  note.hidden = false;
  note.querySelector("button").addEventListener("click", () => {
    keep(TOLD, Date.now());
    note.remove();
  });
}
