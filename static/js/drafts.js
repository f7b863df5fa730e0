// What is typed into a form waits in this tab until the form has been sent with success.
//
// A form with a `data-subject` always gets its draft back. Any other gets it only on a return to its
// page, where an old draft cannot pass for what is stored. Passwords and files are never kept.
const KEY = "drafts";
const KEPT_FOR = 12 * 60 * 60 * 1000;
const KEPT = "input:not([type=hidden], [type=password], [type=file], #paper), textarea, select, [data-draft], [name=shown]";

const owner = document.querySelector("[data-person]")?.dataset.person;
const wasInterrupted = sessionStorage.getItem("interrupted") !== null;
const isReturn = wasInterrupted || performance.getEntriesByType("navigation")[0]?.type !== "navigate";
sessionStorage.removeItem("interrupted");

const isTick = (field) => field.type === "checkbox" || field.type === "radio";
const nameOf = (field) => (isTick(field) ? `${field.name}=${field.value}` : field.name);
const valueOf = (field) => (isTick(field) ? field.checked : field.value);
const fieldsOf = (form) => [...form.querySelectorAll(KEPT)].filter((field) => field.name);
const subjectOf = (form) => form.dataset.subject ?? (form.getAttribute("action") || location.pathname);
const keepsDrafts = (form) => form?.matches("[method=post]:not([data-no-draft])");
const formsIn = (root) => [...root.querySelectorAll("form")].filter(keepsDrafts);
const stored = () => JSON.parse(sessionStorage.getItem(KEY) ?? "{}");

export const recall = (subject) => stored()[`${owner} ${subject}`]?.values;

// Without values, it forgets the draft.
export function keep(subject, values) {
  const drafts = { ...stored(), [`${owner} ${subject}`]: { values, at: Date.now() } };
  const fresh = Object.entries(drafts).filter(([, draft]) => draft.values && draft.at > Date.now() - KEPT_FOR);
  try {
    sessionStorage.setItem(KEY, JSON.stringify(Object.fromEntries(fresh)));
  } catch {
    // A huge paste does not fit. It is still in its box.
  }
}

export function saveDraft(form) {
  const values = keepsDrafts(form) ? fieldsOf(form).map((field) => [nameOf(field), valueOf(field)]) : [];
  if (values.length) keep(subjectOf(form), Object.fromEntries(values));
}

function restoreDraft(form) {
  const values = recall(subjectOf(form)) ?? {};
  const differing = fieldsOf(form).filter((field) => (values[nameOf(field)] ?? valueOf(field)) !== valueOf(field));
  for (const field of differing) {
    field[isTick(field) ? "checked" : "value"] = values[nameOf(field)];
    if (field.type !== "hidden") field.closest("details")?.setAttribute("open", "");
  }
}

export const hasEnded = (xhr) => xhr.getResponseHeader("HX-Redirect")?.includes("ended=");

document.addEventListener("input", ({ target }) => target.matches(KEPT) && saveDraft(target.form));
document.addEventListener("submit", ({ target }) => {
  // The same page comes back in the other language.
  if (target.matches(".languages")) sessionStorage.setItem("interrupted", "");
  if (!target.matches("[data-signs-out]")) return saveDraft(target);
  addEventListener("pagehide", () => sessionStorage.clear());
});

// After signing in, come back to the form's own subject, not to whatever its page would show next.
document.addEventListener("htmx:configRequest", ({ target, detail }) => {
  const address = target.closest("[data-return]")?.dataset.return;
  if (address) detail.headers["HX-Current-URL"] = new URL(address, location).href;
});

document.addEventListener("htmx:beforeOnLoad", ({ target, detail: { xhr } }) => {
  const form = target.matches("form, button") && !target.matches("[data-decides-nothing]") && target.closest("form");
  if (form && xhr.status < 400 && !hasEnded(xhr)) keep(subjectOf(form));
});

// The answer to a refused form holds what was typed, and is newer than the draft.
document.addEventListener("htmx:afterSwap", ({ target, detail: { xhr } }) => {
  formsIn(target).filter((form) => form.dataset.subject).forEach(xhr.status < 400 ? restoreDraft : saveDraft);
});

const wasRefused = performance.getEntriesByType("navigation")[0]?.responseStatus >= 400 || document.querySelector(".errornote");
for (const form of wasRefused ? [] : formsIn(document)) {
  if (isReturn || form.dataset.subject) restoreDraft(form);
  else if (recall(subjectOf(form))) keep(subjectOf(form));
}

// The server keeps "I have the paper" in the session, so it would end with that.
const paper = () => document.getElementById("paper");
addEventListener("pagehide", () => paper() && keep("paper", [paper().checked]));
if (wasInterrupted && paper() && recall("paper")?.[0] && !paper().checked) {
  paper().checked = true;
  addEventListener("load", () => paper().dispatchEvent(new Event("change", { bubbles: true })));
}
