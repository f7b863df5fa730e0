// The keyboard on the review page. Whatever the person last chose is what Enter saves.
import { saveDraft } from "./drafts.js";
import { announce, sentences, warn } from "./feedback.js";
import { digitOf, type } from "./keys.js";
import { onMenuKey, toggleMenu } from "./menu.js";
import { forgetLastPress } from "./presses.js";

const BRUSH = 300;
const PAUSE = 600;

const byId = (id) => document.getElementById(id);
const press = (id) => () => byId(id)?.click();
const candidates = () => [...document.querySelectorAll("button.candidate")];

const WITH_ALT = { KeyI: press("invalid"), KeyU: press("unresolved"), KeyP: press("paper"), KeyN: () => byId("note")?.focus() };
const COMMANDS = { "/": () => unlessADigitFollows(press("skip")), "*": () => unlessADigitFollows(press("undo")), "+": () => step(1), "-": toggleMenu };
const ARROWS = { ArrowDown: () => step(1), ArrowUp: () => step(-1) };
// What a Chinese input method types for those keys.
const TYPED_AS = { "、": "/", "／": "/", "＊": "*", "×": "*", "＋": "+", "－": "-" };

let typedAhead = null; // While a save is under way: the digits that are meant for the next cheque.
let beforeComposing = "";
let waiting = null; // A command that a digit would still cancel.
let mayBeReplaced = ""; // What the box holds, if the person did not key it or has given it up.
let lostUntil = 0; // Until the typing pauses, its keys belong to no cheque that is on screen.

// A key that was brushed on the way to a number must not move that number to another cheque.
function unlessADigitFollows(command) {
  waiting?.run();
  const run = () => (cancelWaiting(), command());
  waiting = { run, timer: setTimeout(run, BRUSH) };
}

function cancelWaiting() {
  clearTimeout(waiting?.timer);
  waiting = null;
}

function loseTheRest() {
  lostUntil = performance.now() + PAUSE;
  warn(sentences.ahead, byId("desk"));
}

function showChoice() {
  const outcome = byId("outcome").value;
  byId("save").firstElementChild.textContent = byId("save").dataset[outcome];
  byId("reason-wanted").hidden = !document.querySelector(`[data-needs-reason][value=${outcome}]`);
  for (const each of candidates()) each.setAttribute("aria-current", each.value === byId("number").value);
}

function choose(outcome) {
  byId("outcome").value = outcome;
  showChoice();
  saveDraft(byId("decision"));
}

// A new number replaces the last attempt: its error, and the outcome that Enter would repeat.
function startAfresh() {
  byId("number").removeAttribute("aria-invalid");
  choose("corrected");
}

function step(by) {
  const all = candidates();
  if (!all.length) return;
  const at = all.findIndex((each) => each.value === byId("number").value);
  const next = all.at(at < 0 && by < 0 ? -1 : (at + by) % all.length);
  byId("number").value = mayBeReplaced = next.value;
  byId("number").select();
  htmx.trigger(byId("number"), "htmx:abort");
  byId("verdict").textContent = "";
  startAfresh();
  forgetLastPress();
  announce([next.value, ...[...next.querySelectorAll("b, small")].map((part) => part.textContent.trim())].join(", "));
}

// These keys lie next to the digits, so while a keyed number stands in the box they are slips.
// The menu opens on a whole one, to call it invalid.
function isMeant(key, box) {
  if (!box) return key === "*";
  const isKeyed = box.selectionEnd - box.selectionStart < box.value.length;
  const replacesIt = key !== "-" && key !== "/" && key !== "*";
  if (replacesIt) return ["", mayBeReplaced].includes(box.value) || box.matches("[aria-invalid]");
  return !isKeyed || (key === "-" && box.value.replace(/\D/g, "").length >= 9);
}

function onKey(event) {
  const { target, code } = event;
  const [box, digit, key] = [byId("number"), digitOf(event), TYPED_AS[event.key] ?? event.key];
  const act = (action) => {
    event.preventDefault();
    if (!event.repeat) action();
  };
  if (event.ctrlKey || event.metaKey || event.isComposing) return;
  if (digit) cancelWaiting();
  if ((digit || key === "Enter") && performance.now() < lostUntil) {
    act(loseTheRest);
  } else if (key === "Enter" && (typedAhead || waiting)) {
    act(() => typedAhead && loseTheRest());
  } else if (onMenuKey(event)) {
    event.preventDefault();
  } else if (event.altKey) {
    if (code in WITH_ALT) act(WITH_ALT[code]);
  } else if (key === "Escape" && box) {
    choose("corrected");
    mayBeReplaced = box.value;
    box.select();
    box.focus();
  } else if (target === box || !target.matches("input:not([type=checkbox])")) {
    // Wherever the focus has wandered, these keys belong to the box.
    const command = digit ? null : COMMANDS[key] ?? (target === box ? ARROWS[key] : null);
    if (digit || command) box?.focus();
    if (digit && typedAhead !== null) act(() => (typedAhead += digit));
    else if (digit && event.key !== "Process" && box) act(() => type(digit));
    else if (command) act(() => isMeant(key, box) && typedAhead === null && command());
  }
}

// An input method's key cannot be held back, so what it typed is taken out again.
function onNumberInput(event) {
  const box = event.target;
  if (event.isComposing) return;
  const key = TYPED_AS[box.value] ?? box.value;
  if (!(key in COMMANDS)) return startAfresh();
  box.value = beforeComposing;
  box.select();
  COMMANDS[key]();
}

// Before it is sent, so that Enter repeats this very choice if the sending fails.
function onSubmit(event) {
  const { submitter, target } = event;
  if (target.id !== "decision" || !submitter) return;
  if (submitter.name === "pick") byId("number").value = submitter.value;
  choose({ pick: "corrected", outcome: submitter.value }[submitter.name] ?? byId("outcome").value);
  if (!byId("reason-wanted").hidden && !byId("note").value.trim()) {
    event.preventDefault();
    event.stopPropagation();
    byId("note").focus();
    announce(byId("reason-wanted").textContent);
  } else if (submitter.id !== "save") {
    // Later, because htmx forgets which button was pressed once that loses the focus.
    setTimeout(() => (byId("number")?.focus(), byId("number")?.select()));
  }
}

function begin() {
  const field = document.querySelector("#desk [autofocus]");
  field?.focus();
  // Selected, so that typing replaces it: the number pad has no backspace.
  field?.select?.();
  if (!byId("number")) return;
  showChoice();
  mayBeReplaced = byId("number").dataset.suggested;
  // Digits that were begun before an interruption can be finished.
  if (field.id === "number" && /^\d{1,8}$/.test(field.value) && field.value !== field.defaultValue) {
    field.setSelectionRange(field.value.length, field.value.length);
  }
}

if (byId("desk")) {
  const desk = byId("desk");
  document.addEventListener("keydown", onKey, true);
  desk.addEventListener("submit", onSubmit, true);
  desk.addEventListener("beforeinput", ({ target }) => target.id === "number" && (beforeComposing = target.value.replace(/\D/g, "")));
  for (const name of ["input", "compositionend"]) {
    desk.addEventListener(name, (event) => event.target.id === "number" && onNumberInput(event));
  }
  desk.addEventListener("click", (event) => {
    if (event.detail && event.target.id === "paper") byId("number").focus();
    if (event.target.closest("[data-focus=number]")) mayBeReplaced = byId("number").value;
  });
  desk.addEventListener("htmx:beforeRequest", ({ detail }) => {
    if (detail.target !== desk) return;
    typedAhead = "";
    detail.xhr.addEventListener("loadend", () => (typedAhead = null));
  });
  desk.addEventListener("htmx:afterSettle", ({ target, detail }) => {
    if (target !== desk) return;
    history.replaceState(null, "", location.pathname); // The address may name the cheque that has gone.
    begin();
    const hasMovedOn = detail.xhr.status === 200 && detail.requestConfig.elt.id === "decision";
    if (typedAhead && !hasMovedOn) {
      loseTheRest();
    } else if (typedAhead && byId("number")) {
      byId("number").value = typedAhead;
      byId("number").dispatchEvent(new Event("input", { bubbles: true }));
    }
  });
  begin();
}
