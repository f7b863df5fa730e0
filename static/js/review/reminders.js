// A reminder asks the clerk to do something with the paper. It stays beside the cheques until they
// dismiss it.
import { forget, keep, recall } from "../drafts.js";
import { byId, parsed } from "./dom.js";

const KEY = "reminders";
// This holds each reminder's HTML under its name.
const reminders = new Map(recall(KEY));

export function showReminders() {
  const elements = [...reminders.values()].map(parsed);
  byId("reminders").replaceChildren(...elements);
  if (reminders.size) keep(KEY, [...reminders]);
  else forget(KEY);
}

// Shows the reminders that the server's answer holds, and returns them.
export function takeReminders(answer) {
  const found = [...answer.querySelectorAll("[data-reminder]")];
  for (const reminder of found) reminders.set(reminder.dataset.reminder, reminder.outerHTML);
  if (found.length) showReminders();
  return found;
}

export function dropReminder(name) {
  const wasShown = reminders.delete(name);
  if (wasShown) showReminders();
}

document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-dismisses]")) return;
  dropReminder(target.closest("[data-reminder]").dataset.reminder);
  byId("number")?.focus();
});
