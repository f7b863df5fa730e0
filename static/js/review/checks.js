// The server makes these checks too. Here they stop the clerk while the cheque is still in their hand.
import { announce } from "../feedback.js";
import { byId } from "./dom.js";
import { halt, sentence } from "./stop.js";

const digitsIn = (box) => box.value.normalize("NFKC").replace(/[\s.,。-]/g, "");

function passesChecksum(number) {
  let sum = 0;
  for (let place = 0; place < 9; place += 1) sum += Number(number[place]) * (9 - place);
  return sum % 11 === 0;
}

function askForReason(form, button) {
  form.dataset.awaitsReason = button.value;
  byId("reason-wanted").hidden = false;
  announce(byId("reason-wanted").textContent);
  form.elements.note.focus();
}

// Returns which number the button needs in the box: a "valid" one, an "invalid" one, or "none".
function numberNeeded(form, button) {
  if (button.id === "save") return "valid";
  if (button.value === "invalid") return "invalid";
  if (button.name !== "overrule") return "none";
  // Overruling makes the refused choice again, unless a number has been keyed.
  const { refused_outcome: outcome, refused_pick: pick, refused_unseen: unseen, number } = form.elements;
  if (outcome.value === "invalid") return "invalid";
  const hasChoice = outcome.value || pick.value || unseen.value;
  return hasChoice && !number.value ? "none" : "valid";
}

// Returns whether the form may be saved with this button. If not, it tells the clerk why.
export function isReadyToSave(form, button) {
  if (button.matches("[data-needs-reason]") && !form.elements.note.value.trim()) {
    askForReason(form, button);
    return false;
  }
  const needed = numberNeeded(form, button);
  if (needed === "none") return true;
  const number = digitsIn(form.elements.number);
  if (!number) {
    // A second Enter lands on the next cheque's empty box, which is not worth a stop.
    if (button.id === "save") form.elements.number.focus();
    else halt(sentence("noNumber"));
    return false;
  }
  const values = { position: form.dataset.position, number };
  if (!/^\d{9}$/.test(number)) {
    halt(sentence("length", values));
    return false;
  }
  if (needed === "valid" && !passesChecksum(number)) {
    halt(sentence("checksum", values), sentence("ifInvalid"));
    return false;
  }
  return true;
}

export function isReadyToCount(form) {
  const box = form.elements.counted;
  box.value = box.value.normalize("NFKC").trim();
  if (/^\d{1,7}$/.test(box.value)) return true;
  halt(sentence("count", { number: box.value }));
  return false;
}
