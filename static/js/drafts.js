// Typed text is kept in this tab's storage until its form has been sent with success. Hidden fields,
// ticks, choices, passwords and files are never kept. Each draft belongs to one person and has a
// subject, which is the form's `data-subject` or else its address.
//
// A box that is marked `data-draft` holds the person's own words or digits. It gets them back after
// Back, a reload or an interruption, and on every visit if its form has a `data-subject`. Any other
// box may show a value from the database. It gets its text back only after an interruption, such as
// signing in again, and only if that value is still the same.

const { hasEnded } = window.presses;

const KEY = "drafts";
// Review keeps the saves that the server does not have yet under this subject.
export const UNSAVED = "unsaved";
const KEPT_FOR = 12 * 60 * 60 * 1000;
const BOXES = "textarea, input:is(:not([type]), [type=text], [type=number], [type=time], [type=date])";

const { person: owner, name: ownersName } = document.querySelector("[data-person]").dataset;
const [navigation] = performance.getEntriesByType("navigation");
const wasInterrupted = sessionStorage.getItem("interrupted") !== null;
sessionStorage.removeItem("interrupted");

const noteInterruption = () => sessionStorage.setItem("interrupted", "");
const boxesOf = (form) => [...form.querySelectorAll(BOXES)];
const keepsDrafts = (form) => form?.matches("[method=post]:not([data-no-draft])");
const storedDrafts = () => JSON.parse(sessionStorage.getItem(KEY) ?? "{}");
const keyOf = (subject) => `${owner} ${subject}`;

function subjectOf(form) {
  const address = form.getAttribute("action") || location.pathname;
  return form.dataset.subject ?? address;
}

export const recall = (subject) => storedDrafts()[keyOf(subject)]?.values;

// Returns what other people have keyed in this tab, which only they can save.
function unsavedOfOthers() {
  const isTheirs = (key) => key.endsWith(` ${UNSAVED}`) && key !== keyOf(UNSAVED);
  const theirs = Object.entries(storedDrafts()).filter(([key]) => isTheirs(key));
  return Object.fromEntries(theirs);
}

export const leftByOthers = () => Object.values(unsavedOfOthers());

function forgetAllOwn() {
  const kept = unsavedOfOthers();
  sessionStorage.clear();
  if (Object.keys(kept).length) sessionStorage.setItem(KEY, JSON.stringify(kept));
}

// Stores a draft, and drops any that is too old or has no values.
export function keep(subject, values) {
  const drafts = storedDrafts();
  drafts[keyOf(subject)] = { values, at: Date.now(), by: ownersName };
  const isWorthKeeping = (draft) => draft.values && draft.at > Date.now() - KEPT_FOR;
  const kept = Object.entries(drafts).filter(([, draft]) => isWorthKeeping(draft));
  try {
    sessionStorage.setItem(KEY, JSON.stringify(Object.fromEntries(kept)));
  } catch {
    // A huge paste does not fit. It is still in its box.
  }
}

export const forget = (subject) => keep(subject, undefined);

const isOwnText = (box) => box.matches("[data-draft]");

// The name includes any value from the database, so that a draft no longer fits once that changes.
function nameInDraft(box) {
  return isOwnText(box) ? box.name : box.name + box.defaultValue;
}

function saveDraft(form) {
  if (!keepsDrafts(form)) return;
  const values = boxesOf(form).map((box) => [nameInDraft(box), box.value]);
  if (values.length) keep(subjectOf(form), Object.fromEntries(values));
}

export function restoreDraft(form) {
  const values = recall(subjectOf(form)) ?? {};
  const boxes = boxesOf(form).filter((box) => wasInterrupted || isOwnText(box));
  for (const box of boxes) {
    const text = values[nameInDraft(box)] ?? box.value;
    if (text === box.value) continue;
    box.value = text;
    box.closest("details")?.setAttribute("open", "");
  }
}

function restoreDraftsOfThePage() {
  const isReturnVisit = wasInterrupted || navigation?.type !== "navigate";
  const forms = [...document.querySelectorAll("form")].filter(keepsDrafts);
  for (const form of forms) {
    if (!recall(subjectOf(form))) continue;
    if (isReturnVisit || form.dataset.subject) restoreDraft(form);
    saveDraft(form); // Whatever did not come back is forgotten.
  }
}

document.addEventListener("input", ({ target }) => {
  if (target.matches(BOXES)) saveDraft(target.form);
});

document.addEventListener("submit", ({ target }) => {
  // After a change of language, the same page comes back.
  if (target.matches(".languages")) noteInterruption();
  if (target.matches("[data-signs-out]")) addEventListener("pagehide", forgetAllOwn);
});

document.addEventListener("htmx:beforeOnLoad", ({ target, detail: { xhr } }) => {
  const form = target.matches("form, button") ? target.closest("form") : null;
  if (form && xhr.status < 400 && !hasEnded(xhr)) {
    forget(subjectOf(form));
  } else if (xhr.getResponseHeader("HX-Refresh")) {
    noteInterruption(); // The page was out of date, and is about to be loaded again.
  }
});

// A page that refuses a form already shows what was typed.
const isRefusal = navigation?.responseStatus >= 400;
if (!isRefusal) restoreDraftsOfThePage();
