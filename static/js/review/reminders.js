// What a step asks of the clerk's hands stays beside the cheques until they dismiss it.
import { keep, recall } from "../drafts.js";
import { byId, parsed } from "./dom.js";

const KEY = "reminders";
const reminders = new Map(recall(KEY));

export function showReminders() {
  byId("reminders").replaceChildren(...[...reminders.values()].map(parsed));
  keep(KEY, reminders.size ? [...reminders] : undefined);
}

// Returns those that the answer held.
export function takeReminders(answer) {
  const found = [...answer.querySelectorAll("[data-reminder]")];
  for (const each of found) reminders.set(each.dataset.reminder, each.outerHTML);
  if (found.length) showReminders();
  return found;
}

export function dropReminder(name) {
  if (reminders.delete(name)) showReminders();
}

document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-dismisses]")) return;
  dropReminder(target.closest("[data-reminder]").dataset.reminder);
  byId("number")?.focus();
});
