// No slip of the keys sends a form, and the number pad types digits whatever Num Lock says.

// Returns the digit that a key press stands for, if any.
export function digitOf({ code, key, altKey, ctrlKey, metaKey }) {
  if (altKey || ctrlKey || metaKey) return undefined;
  if (/^Numpad\d$/.test(code)) return code.at(-1);
  if (/^\d$/.test(key)) return key;
  return undefined;
}

// Unlike `setRangeText`, this works in a number field, and can be undone.
export const type = (text) => document.execCommand("insertText", false, text);

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.defaultPrevented || event.isComposing) return;
  const digit = digitOf(event);
  // The key is "Process" if an input method has taken it, and then types the digit itself.
  const isNumLockOff = digit && digit !== key && key !== "Process";
  if (isNumLockOff && target.matches("input:read-write, textarea")) {
    event.preventDefault();
    type(digit);
  } else if (key === "Enter" && !target.matches("textarea")) {
    const isSlip = event.repeat || target.matches("[type=checkbox], [type=radio]");
    if (isSlip) event.preventDefault();
  }
});
