// The keys of Review. Enter presses whatever has the focus, and the other keys move the focus or
// type. What a key does depends only on what is on screen.
import { digitOf, type } from "../keys.js";
import { forgetLastPress } from "../presses.js";
import { halt, onStopKey, stop } from "./stop.js";

export const byId = (id) => document.getElementById(id);
// What a Chinese input method types for the commands.
const TYPED_AS = { "、": "/", "／": "/", "＊": "*", "×": "*", "＋": "+", "－": "-" };

// Digits that are selected, as after a stop, are about to be replaced.
const isKeying = (box) => box && box.selectionEnd - box.selectionStart < box.value.length;

function step(by) {
  const choices = [...byId("stage").querySelectorAll("[data-choice]")];
  if (byId("one-moment")) return halt("noCheque");
  const at = choices.indexOf(document.activeElement);
  choices.at(at < 0 && by < 0 ? -1 : (at + by) % choices.length)?.focus();
  forgetLastPress();
}

function backToTheBox() {
  byId("menu").open = false;
  byId("number").focus();
}

// With the menu open, one digit chooses. Any other shows that "-" was a slip within a number.
function onDigit(digit) {
  const [box, menu] = [byId("number"), byId("menu")];
  if (!box) return halt("noCheque");
  const chosen = menu.open && document.activeElement.dataset.key;
  const item = menu.open && !chosen && box.form.querySelector(`[data-key="${digit}"]`);
  if (item && digit === "0") return item.click();
  if (item && (!isKeying(box) || item.matches("[data-takes-the-number]"))) return item.focus();
  backToTheBox();
  type((chosen || "") + digit);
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
    "-": () => byId("menu") && (byId("menu").open ? backToTheBox() : (byId("menu").open = true)),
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
    // Other boxes keep their keys, and an input method's key cannot be held back.
    else if (target.matches("input:not(#number)") && key !== "Escape") return;
    else if (key === "Process" && target.id === "number") return;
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

  document.addEventListener("click", ({ target }) => {
    if (!target.closest("#menu [data-key='0']")) return;
    backToTheBox();
    byId("number").select();
    document.execCommand("delete");
  });
}
