// The review page's menu, from the number pad: a digit chooses and Enter does it. A second digit
// shows that the menu was opened by a slip, and that the digits are a number.
import { announce } from "./feedback.js";
import { digitOf, type } from "./keys.js";
import { forgetLastPress } from "./presses.js";

const menu = () => document.getElementById("menu");
let firstDigit = "";

function choose(digit) {
  firstDigit = digit;
  for (const item of menu().querySelectorAll("[data-key]")) item.setAttribute("aria-current", item.dataset.key === digit);
}

const chosen = () => menu().querySelector("[aria-current=true]");

export function toggleMenu() {
  menu().open = !menu().open;
  choose("");
  if (menu().open) announce(menu().querySelector("div").textContent);
}

// Returns whether the key was the menu's.
export function onMenuKey(event) {
  if (!menu()?.open || event.target.closest("#menu, #note")) return false;
  const digit = digitOf(event);
  const item = chosen();
  if (digit && firstDigit) {
    const digits = firstDigit + digit;
    toggleMenu();
    document.getElementById("number").select();
    type(digits);
  } else if (digit) {
    choose(digit);
    announce(chosen()?.textContent ?? "");
  } else if (event.key === "Enter" || event.key === "Escape") {
    toggleMenu();
    if (event.key === "Enter" && item) {
      forgetLastPress();
      item.click();
    }
  } else {
    return false;
  }
  return true;
}

document.addEventListener("click", ({ target }) => {
  const item = target.closest("#menu [data-key]");
  if (!item) return;
  menu().open = false;
  const field = document.getElementById(item.dataset.focus ?? "number");
  field.focus();
  if (item.dataset.focus) field.select();
  document.getElementById(item.dataset.press)?.click();
});
