// The keys of Review. Enter presses whatever has the focus, and the other keys move the focus or
// type. What a key does depends only on what is on screen.
import { digitOf, type } from "../keys.js";
import { byId } from "./dom.js";
import { halt, onStopKey, sentence, stop } from "./stop.js";

const { forgetLastPress } = window.presses;

// What a Chinese input method types for the commands.
const TYPED_AS = { "、": "/", "／": "/", "＊": "*", "×": "*", "＋": "+", "－": "-" };

// Digits that are selected, as after a stop, are about to be replaced.
const isKeying = (box) => box && box.selectionEnd - box.selectionStart < box.value.length;

function step(by) {
  const choices = [...byId("stage").querySelectorAll("[data-choice]")];
  const at = choices.indexOf(document.activeElement);
  choices.at(at < 0 && by < 0 ? -1 : (at + by) % choices.length)?.focus();
  forgetLastPress();
}

// After "-", one digit chooses an outcome. The value is "all", or "after a stop" if "-" ended one.
const armed = () => byId("outcomes")?.dataset.armed;

function arm(which) {
  if (byId("outcomes")) byId("outcomes").dataset.armed = which;
}

function backToTheBox() {
  arm("");
  byId("number").focus();
}

function outcomeFor(digit, box) {
  const item = box.form.querySelector(`[data-key="${digit}"]`);
  if (!armed() || !item) return null;
  // After a stop, 0 is the first digit of a number, and must not empty the box.
  if (digit === "0") return armed() === "all" ? item : null;
  return item.matches("[data-takes-the-number]") || !isKeying(box) ? item : null;
}

// A second digit shows that the first was no choice, but a part of the number.
function onDigit(digit) {
  const box = byId("number");
  const chosen = armed() && document.activeElement.dataset.key;
  const item = !chosen && outcomeFor(digit, box);
  if (item) return digit === "0" ? item.click() : item.focus();
  backToTheBox();
  type((chosen || "") + digit);
}

// With no cheque on screen, a key was meant for a cheque, unless it works the page that is there.
function isMeantForACheque(event) {
  const key = TYPED_AS[event.key] ?? event.key;
  if (byId("number")) return false;
  if (byId("one-moment")) return Boolean(digitOf(event)) || key.length === 1 || ["Enter", "Process"].includes(key);
  return Boolean(digitOf(event)) || (key.length === 1 && !"+* ".includes(key));
}

export function listen({ undo }) {
  // These lie next to the digits, so within a number they are slips.
  const unlessKeying = (command) => () => isKeying(byId("number")) || command();
  const commands = {
    "+": unlessKeying(() => step(1)),
    ArrowDown: unlessKeying(() => step(1)),
    ArrowUp: unlessKeying(() => step(-1)),
    "/": unlessKeying(() => byId("skip")?.click()),
    "*": unlessKeying(undo),
    "-": () => (armed() === "all" ? backToTheBox() : arm("all")),
    Escape: () => byId("number") && (backToTheBox(), byId("number").select()),
  };

  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (stop.open) return onStopKey(event);
    const digit = digitOf(event);
    const reasonFor = target.id === "note" && target.form.dataset.awaitsReason;
    let act = digit ? () => onDigit(digit) : commands[TYPED_AS[key] ?? key];
    if (key === "Enter" && reasonFor) act = () => target.form.querySelector(`[value=${reasonFor}]`).click();
    else if (key === "Enter" && target === document.body) act = () => byId("save")?.click();
    else if (key === "*" && target.matches("#stage #counted")) act = undo;
    // Other boxes keep their keys, and an input method's key cannot be held back.
    else if (target.matches("input:not(#number)") && key !== "Escape") return;
    else if (key === "Process" && target.id === "number") return;
    if (isMeantForACheque(event)) act = () => halt(sentence("noCheque"));
    if (!act) return;
    event.preventDefault();
    if (!event.repeat) act();
  }, true);

  for (const name of ["input", "compositionend"]) {
    document.addEventListener(name, ({ target: box, isComposing }) => {
      if (box.id !== "number" || isComposing) return;
      byId("reason-wanted").hidden = true;
      delete box.form.dataset.awaitsReason;
      const command = commands[TYPED_AS[box.value.at(-1)] ?? box.value.at(-1)];
      if (!command) return;
      box.value = box.value.slice(0, -1);
      command();
    });
  }

  // The "-" that ends a stop is also the first key of the advice that the stop gave.
  stop.addEventListener("end", ({ detail }) => arm(detail.byMinus ? "after a stop" : ""));

  document.addEventListener("click", ({ target }) => {
    if (!target.closest("#outcomes [data-key='0']")) return;
    backToTheBox();
    byId("number").select();
    document.execCommand("delete");
  });
}
