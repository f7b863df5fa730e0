// When a session ends, what was typed waits in this tab until its owner has signed in again.
import { sentences, warn } from "./feedback.js";

const KEY = "drafts";
const owner = document.querySelector(".me").textContent;
const fields = () => [...document.querySelectorAll("[data-keep]")];
const nameOf = (field) => [owner, location.pathname, field.id, field.dataset.keep].join(" ");

document.addEventListener("htmx:beforeOnLoad", (event) => {
  if (!event.detail.xhr.getResponseHeader("HX-Redirect")?.includes("ended=")) return;
  // Let them finish the number: the rest of it would land in the sign-in form.
  if (event.target.id === "number") {
    event.preventDefault();
    warn(sentences.ended, event.target);
    return;
  }
  const typed = fields().filter((field) => field.value).map((field) => [nameOf(field), field.value]);
  sessionStorage.setItem(KEY, JSON.stringify(Object.fromEntries(typed)));
});

const drafts = JSON.parse(sessionStorage.getItem(KEY) ?? "{}");
sessionStorage.removeItem(KEY);
for (const field of fields().filter((field) => nameOf(field) in drafts)) {
  field.value = drafts[nameOf(field)];
  field.closest("details")?.setAttribute("open", "");
}
