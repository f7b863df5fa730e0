// Typed text waits in this tab until its form has been sent with success. Nothing else does: no
// hidden field, tick, choice, password or file.
//
// A box that is marked `data-draft` holds the person's own words or digits. It gets them back on any
// return to its page, and always if its form has a `data-subject`. Any other box may show what is
// stored, so it gets its text back only after an interruption, and only if what is stored is the same.

const { hasEnded } = window.presses;

const KEY = "drafts";
// The subject under which Review keeps the saves that the server does not have yet.
export const UNSAVED = "unsaved";
const KEPT_FOR = 12 * 60 * 60 * 1000;
const BOXES = "textarea, input:is(:not([type]), [type=text], [type=number], [type=time], [type=date])";

const { person: owner, name: ownersName } = document.querySelector("[data-person]").dataset;
const [navigation] = performance.getEntriesByType("navigation");
const wasInterrupted = sessionStorage.getItem("interrupted") !== null;
const interrupt = () => sessionStorage.setItem("interrupted", "");
sessionStorage.removeItem("interrupted");

const boxesOf = (form) => [...form.querySelectorAll(BOXES)];
const subjectOf = (form) => form.dataset.subject ?? (form.getAttribute("action") || location.pathname);
const keepsDrafts = (form) => form?.matches("[method=post]:not([data-no-draft])");
const formsIn = (root) => [...root.querySelectorAll("form")].filter(keepsDrafts);
const stored = () => JSON.parse(sessionStorage.getItem(KEY) ?? "{}");

export const recall = (subject) => stored()[`${owner} ${subject}`]?.values;

// What other people have keyed in this tab, and only they can save.
function unsavedOfOthers() {
  const isTheirs = (key) => key.endsWith(` ${UNSAVED}`) && key !== `${owner} ${UNSAVED}`;
  return Object.fromEntries(Object.entries(stored()).filter(([key]) => isTheirs(key)));
}

export const leftByOthers = () => Object.values(unsavedOfOthers());

function forgetAllOwn() {
  const kept = unsavedOfOthers();
  sessionStorage.clear();
  if (Object.keys(kept).length) sessionStorage.setItem(KEY, JSON.stringify(kept));
}

// Without values, it forgets the draft.
export function keep(subject, values) {
  const drafts = { ...stored(), [`${owner} ${subject}`]: { values, at: Date.now(), by: ownersName } };
  const fresh = Object.entries(drafts).filter(([, draft]) => draft.values && draft.at > Date.now() - KEPT_FOR);
  try {
    sessionStorage.setItem(KEY, JSON.stringify(Object.fromEntries(fresh)));
  } catch {
    // A huge paste does not fit. It is still in its box.
  }
}

const isOwnText = (box) => box.matches("[data-draft]");
const nameOf = (box) => (isOwnText(box) ? box.name : box.name + box.defaultValue);

function saveDraft(form) {
  const values = keepsDrafts(form) ? boxesOf(form).map((box) => [nameOf(box), box.value]) : [];
  if (values.length) keep(subjectOf(form), Object.fromEntries(values));
}

export function restoreDraft(form) {
  const values = recall(subjectOf(form)) ?? {};
  for (const box of boxesOf(form).filter((box) => wasInterrupted || isOwnText(box))) {
    if ((values[nameOf(box)] ?? box.value) === box.value) continue;
    box.value = values[nameOf(box)];
    box.closest("details")?.setAttribute("open", "");
  }
}

document.addEventListener("input", ({ target }) => target.matches(BOXES) && saveDraft(target.form));
document.addEventListener("submit", ({ target }) => {
  if (target.matches(".languages")) interrupt(); // The same page comes back in the other language.
  if (target.matches("[data-signs-out]")) addEventListener("pagehide", forgetAllOwn);
});

document.addEventListener("htmx:beforeOnLoad", ({ target, detail: { xhr } }) => {
  const form = target.matches("form, button") && target.closest("form");
  if (form && xhr.status < 400 && !hasEnded(xhr)) keep(subjectOf(form));
  else if (xhr.getResponseHeader("HX-Refresh")) interrupt(); // The page was out of date.
});

for (const form of navigation?.responseStatus >= 400 ? [] : formsIn(document)) {
  if (!recall(subjectOf(form))) continue;
  if (wasInterrupted || navigation?.type !== "navigate" || form.dataset.subject) restoreDraft(form);
  saveDraft(form); // Whatever did not come back is forgotten.
}
