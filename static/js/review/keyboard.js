// This module handles Review's keys. Enter presses whatever has the focus, and the other keys move
// the focus or type. What a key does depends only on what is on screen.
import { digitOf, type } from "../keys.js";
import { byId } from "./dom.js";
import { halt, onStopKey, sentence, stop } from "./stop.js";

const { forgetLastPress } = window.presses;

// A Chinese input method types these characters for the command keys.
const TYPED_AS = { "、": "/", "／": "/", "＊": "*", "×": "*", "＋": "+", "－": "-" };
const plainKey = (key) => TYPED_AS[key] ?? key;

// Returns whether a number is partly keyed. Digits that are all selected, as after a stop, do not
// count, because they are about to be replaced.
function isKeying(box) {
  if (!box) return false;
  const selectedLength = box.selectionEnd - box.selectionStart;
  return selectedLength < box.value.length;
}

// The direction is 1 for the next choice, and -1 for the one before. Both wrap round.
function moveFocus(direction) {
  const choices = [...byId("stage").querySelectorAll("[data-choice]")];
  const current = choices.indexOf(document.activeElement);
  let next = (current + direction) % choices.length;
  if (current === -1 && direction < 0) next = -1;
  choices.at(next)?.focus();
  forgetLastPress();
}

// The key "-" arms the outcomes, so that the next digit chooses one. The state is "all" then, or
// "after a stop" if that "-" ended a stop. It is empty while digits go into the number.
const armed = () => byId("outcomes")?.dataset.armed;

function arm(state) {
  const outcomes = byId("outcomes");
  if (outcomes) outcomes.dataset.armed = state;
}

function backToTheBox() {
  arm("");
  byId("number").focus();
}

function toggleOutcomes() {
  if (armed() === "all") backToTheBox();
  else arm("all");
}

function selectTheNumber() {
  if (!byId("number")) return;
  backToTheBox();
  byId("number").select();
}

// Returns the button of the outcome that this digit chooses now, or null if it is to be typed.
function outcomeFor(digit, box) {
  const button = box.form.querySelector(`[data-key="${digit}"]`);
  if (!armed() || !button) return null;
  // After a stop, 0 is the first digit of a number, and must not empty the box.
  if (digit === "0") return armed() === "all" ? button : null;
  if (button.matches("[data-takes-the-number]")) return button;
  return isKeying(box) ? null : button;
}

function typeIntoTheBox(digits) {
  backToTheBox();
  type(digits);
}

function onDigit(digit) {
  // A second digit shows that the first did not choose an outcome, but was part of the number.
  const firstDigit = armed() ? document.activeElement.dataset.key : undefined;
  if (firstDigit) {
    typeIntoTheBox(firstDigit + digit);
    return;
  }
  const outcome = outcomeFor(digit, byId("number"));
  if (!outcome) typeIntoTheBox(digit);
  else if (digit === "0") outcome.click();
  else outcome.focus();
}

// With no cheque on screen, a key was meant for a cheque, unless it works the page that is there.
function isMeantForAMissingCheque(event) {
  if (byId("number")) return false;
  if (digitOf(event)) return true;
  const key = plainKey(event.key);
  const isCharacter = key.length === 1;
  if (byId("one-moment")) return isCharacter || key === "Enter" || key === "Process";
  return isCharacter && !["+", "*", " "].includes(key);
}

// Other boxes keep their keys, and a key that an input method has taken cannot be held back.
function isLeftToTheBox({ target, key }) {
  if (target.matches("input:not(#number)") && key !== "Escape") return true;
  return key === "Process" && target.id === "number";
}

// The command keys lie next to the digits, so within a number they are taken for slips.
function unlessKeying(command) {
  return () => {
    if (!isKeying(byId("number"))) command();
  };
}

export function listen({ undo }) {
  const commands = {
    "+": unlessKeying(() => moveFocus(1)),
    ArrowDown: unlessKeying(() => moveFocus(1)),
    ArrowUp: unlessKeying(() => moveFocus(-1)),
    "/": unlessKeying(() => byId("skip")?.click()),
    "*": unlessKeying(undo),
    "-": toggleOutcomes,
    Escape: selectTheNumber,
  };

  // Returns the action of a key that means something special where the focus is, or else null.
  function actionAtTheFocus({ target, key }) {
    if (key === "Enter" && target.id === "note" && target.form.dataset.awaitsReason) {
      const outcome = target.form.dataset.awaitsReason;
      return () => target.form.querySelector(`[value=${outcome}]`).click();
    }
    if (key === "Enter" && target === document.body) return () => byId("save")?.click();
    if (key === "*" && target.matches("#stage #counted")) return undo;
    return null;
  }

  // Returns what the key does, or nothing if it is left to the browser.
  function actionFor(event) {
    const special = actionAtTheFocus(event);
    if (!special && isLeftToTheBox(event)) return null;
    if (isMeantForAMissingCheque(event)) return () => halt(sentence("noCheque"));
    if (special) return special;
    const digit = digitOf(event);
    if (digit) return () => onDigit(digit);
    return commands[plainKey(event.key)];
  }

  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (stop.open) {
      onStopKey(event);
      return;
    }
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    if (!event.repeat) action();
  }, true);

  for (const name of ["input", "compositionend"]) {
    document.addEventListener(name, ({ target: box, isComposing }) => {
      if (box.id !== "number" || isComposing) return;
      byId("reason-wanted").hidden = true;
      delete box.form.dataset.awaitsReason;
      // An input method types a command key into the box, so it is taken out again and carried out.
      const command = commands[plainKey(box.value.at(-1))];
      if (!command) return;
      box.value = box.value.slice(0, -1);
      command();
    });
  }

  // The "-" that ends a stop is also the first key of the advice that the stop gave.
  stop.addEventListener("end", ({ detail }) => arm(detail.byMinus ? "after a stop" : ""));

  // The choice with the key 0 empties the box.
  document.addEventListener("click", ({ target }) => {
    if (!target.closest("#outcomes [data-key='0']")) return;
    backToTheBox();
    byId("number").select();
    document.execCommand("delete");
  });
}
