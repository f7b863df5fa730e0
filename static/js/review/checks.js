// The server checks these too. Here they stop the clerk while the cheque is still in their hand.
import { announce } from "../feedback.js";
import { byId } from "./dom.js";
import { halt, sentence } from "./stop.js";

const digitsIn = (box) => box.value.normalize("NFKC").replace(/[\s.,。-]/g, "");
const passesChecksum = (number) => [...number].reduce((sum, digit, at) => sum + digit * (9 - at), 0) % 11 === 0;

function askForReason(form, button) {
  form.dataset.awaitsReason = button.value;
  byId("reason-wanted").hidden = false;
  announce(byId("reason-wanted").textContent);
  form.elements.note.focus();
}

// "valid", "invalid" or nothing. Overruling makes the refused choice again, unless a number was keyed.
function numberNeeded(form, button) {
  if (button.id === "save") return "valid";
  if (button.value === "invalid") return "invalid";
  if (button.name !== "overrule") return "";
  const { refused_outcome: outcome, refused_pick: pick, refused_unseen: unseen, number } = form.elements;
  if (outcome.value === "invalid") return "invalid";
  const hasChoice = outcome.value || pick.value || unseen.value;
  return hasChoice && !number.value ? "" : "valid";
}

export function isReadyToSave(form, button) {
  if (button.matches("[data-needs-reason]") && !form.elements.note.value.trim()) {
    askForReason(form, button);
    return false;
  }
  const needed = numberNeeded(form, button);
  const number = digitsIn(form.elements.number);
  const values = { position: form.dataset.position, number };
  if (!needed) return true;
  if (!number && button.id === "save") form.elements.number.focus(); // A second Enter saves nothing.
  else if (!number) halt(sentence("noNumber"));
  else if (!/^\d{9}$/.test(number)) halt(sentence("length", values));
  else if (needed === "invalid" || passesChecksum(number)) return true;
  else halt(sentence("checksum", values), sentence("ifInvalid"));
  return false;
}

export function isReadyToCount(form) {
  const box = form.elements.counted;
  box.value = box.value.normalize("NFKC").trim();
  if (/^\d{1,7}$/.test(box.value)) return true;
  halt(sentence("count", { number: box.value }));
  return false;
}
