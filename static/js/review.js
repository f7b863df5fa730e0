// The keyboard on the review page. Digits, spaces, dots and hyphens only ever type.
import { announce } from "./feedback.js";

// A second Enter this soon after the first, or after the cheque appeared, was not meant for it.
const DOUBLE_PRESS = 400;
const TIME_TO_SEE = 250;
const WITH_ALT = { KeyI: "invalid", KeyU: "unresolved", KeyP: "paper" };
const COMMANDS = { "/": "skip", "*": "undo" };
const STEPS = { "+": 1, ArrowDown: 1, ArrowUp: -1 };

const byId = (id) => document.getElementById(id);
const candidates = () => [...document.querySelectorAll("button.candidate")];
let blindUntil = 0;
let sentAt = -Infinity;
let typedAhead = null; // While a save is under way: the digits that are meant for the next cheque.

function markChosen() {
  for (const each of candidates()) each.setAttribute("aria-current", each.value === byId("number").value);
}

// A new number replaces the last attempt: its error, and the outcome that Enter would repeat.
function startAfresh() {
  byId("number").removeAttribute("aria-invalid");
  byId("again")?.remove();
}

function step(by) {
  const all = candidates();
  if (!all.length) return;
  const at = all.findIndex((each) => each.value === byId("number").value);
  const next = all.at(at < 0 && by < 0 ? -1 : (at + by) % all.length);
  byId("number").value = next.value;
  startAfresh();
  byId("number").select();
  byId("verdict").textContent = "";
  announce([next.value, ...[...next.querySelectorAll("b, small")].map((part) => part.textContent.trim())].join(", "));
  markChosen();
  blindUntil = 0;
}

// "/" and "*" lie next to the digits, so in the middle of a number they are slips, not commands.
function isHalfTyped(box) {
  return box && box.value && box.selectionEnd - box.selectionStart < box.value.length;
}

function onKey(event) {
  const { key, target } = event;
  const box = byId("number");
  const act = (action) => {
    event.preventDefault();
    if (!event.repeat) action();
  };
  if (event.ctrlKey || event.metaKey || event.isComposing) return;
  if (typedAhead !== null && target === box && /^\d$/.test(key)) {
    act(() => (typedAhead += key));
  } else if (event.altKey) {
    if (event.code === "KeyN") act(() => byId("note")?.focus());
    else if (event.code in WITH_ALT) act(() => byId(WITH_ALT[event.code])?.click());
  } else if (key === "Enter" && target.closest("#desk")) {
    if (event.repeat || performance.now() < blindUntil) event.preventDefault();
  } else if (key === "Escape") {
    box?.focus();
    box?.select();
  } else if (target === box || !target.matches("input:not([type=checkbox])")) {
    // Wherever the focus has wandered, these keys belong to the box.
    if (key in STEPS && (target === box || key === "+")) act(() => (box?.focus(), step(STEPS[key])));
    else if (key in COMMANDS && !isHalfTyped(box)) act(() => byId(COMMANDS[key])?.click());
    else if (/^\d$/.test(key) && target !== box) box?.focus();
  }
}

function begin() {
  const field = document.querySelector("#desk [autofocus]");
  field?.focus();
  // Selected, so that typing replaces it: the numpad has no backspace.
  field?.select?.();
  markChosen();
}

if (byId("desk")) {
  const desk = byId("desk");
  document.addEventListener("keydown", onKey);
  desk.addEventListener("input", ({ target }) => {
    if (target.id === "number") startAfresh();
    blindUntil = 0;
    markChosen();
  });
  desk.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest("button")) {
      event.preventDefault();
      event.stopPropagation();
      begin();
    } else if (event.detail && event.target.id === "paper") {
      byId("number").focus();
    }
  }, true);
  desk.addEventListener("htmx:beforeRequest", ({ detail }) => {
    if (detail.target !== desk) return;
    sentAt = performance.now();
    typedAhead = "";
    detail.xhr.addEventListener("loadend", () => (typedAhead = null));
  });
  desk.addEventListener("htmx:afterSettle", ({ target, detail }) => {
    if (target !== desk) return;
    blindUntil = Math.max(sentAt + DOUBLE_PRESS, performance.now() + TIME_TO_SEE);
    begin();
    if (typedAhead && detail.xhr.status === 200 && byId("number")) {
      byId("number").value = typedAhead;
      byId("number").dispatchEvent(new Event("input", { bubbles: true }));
    }
  });
  begin();
}
