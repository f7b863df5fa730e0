// No slip of the keys sends a form, and the number pad types digits whatever Num Lock says.

export function digitOf({ code, key, altKey, ctrlKey, metaKey }) {
  if (altKey || ctrlKey || metaKey) return undefined;
  return /^Numpad(\d)$/.exec(code)?.[1] ?? /^\d$/.exec(key)?.[0];
}

// Unlike `setRangeText`, this works in a number field, and can be undone.
export const type = (text) => document.execCommand("insertText", false, text);

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.defaultPrevented || event.isComposing) return;
  const digit = digitOf(event);
  if (digit && digit !== key && key !== "Process" && target.matches("input:read-write, textarea")) {
    event.preventDefault();
    type(digit);
  } else if (key === "Enter" && !target.matches("textarea")) {
    if (event.repeat || target.matches("[type=checkbox], [type=radio]")) event.preventDefault();
  }
});
