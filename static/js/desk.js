// Every form works without these modules. They add the keyboard, live updates and feedback.
import "./keys.js";
import "./drafts.js";
import "./feedback.js";
import "./answers.js";
import "./live.js";
import "./upload.js";
import "./left_behind.js";
import "./printing.js";

document.querySelector("[data-tick-all]")?.addEventListener("click", ({ target }) => {
  for (const box of target.form.querySelectorAll("[type=checkbox]")) box.checked = true;
});

document.addEventListener("focusin", ({ target }) => {
  if (target.matches("[data-selects-itself]")) target.select();
});

// What was worked out from a form must not be used once the form says something else.
document.addEventListener("input", ({ target }) => {
  const outdated = document.getElementById(target.form?.dataset.outdates);
  if (outdated) outdated.hidden = true;
});

// Whoever unfolds a step wants to type in it, so its first field gets the focus.
document.addEventListener("click", (event) => {
  const details = event.target.closest("summary")?.parentElement;
  const field = details?.querySelector("input:not([type=hidden]), textarea");
  if (!field || details.open) return;
  event.preventDefault();
  details.open = true;
  field.focus();
});
