// The stage shows a bundle's cheques in turn. Each cheque has a form of its own, and only one form is
// on the stage at a time, so a digit can only ever be in the form of the cheque that was on screen.
//
// A "page" here is such a form, or anything else that takes its place, such as the offer to accept
// the sure ones. A "part" is the span of positions that this person holds, such as "1-40".
import { restoreDraft } from "../drafts.js";
import { announce } from "../feedback.js";
import { byId, idOf, parsed, positionOf } from "./dom.js";
import { ask, queue, queueEvents, send } from "./queue.js";
import { dropReminder, showReminders } from "./reminders.js";
import { chime, sentence } from "./stop.js";

// Further cheques are fetched as soon as fewer than this many are in hand.
const IN_HAND = 20;

const desk = byId("desk");
// This holds the id of each cheque that the clerk has skipped.
const skippedBefore = new Set();
// This holds the positions that were saved, though a poll may not know it yet.
const struckOff = new Set();
// These forms were refused or undone. They are shown first.
let returned = [];
// These pages are in hand, and are shown next.
let ahead = [];
// These forms were skipped. They are shown last.
let skipped = [];
// This is the request for the cheques after those in hand, or null if there are none.
let further = null;
// Further cheques begin after this position.
let fetchedUpTo = 0;
// This is the position of the last cheque that the clerk has left behind.
let reached = 0;

export const isRedrawing = () => queue.some((job) => job.redraws);
const batch = () => byId("stage").dataset.batch;
export const part = () => byId("stage").dataset.part ?? "";

// Returns the pages in the order of showing. Skipped ones wait until all others are in hand.
function upcoming() {
  if (further) return [...returned, ...ahead];
  return [...returned, ...ahead, ...skipped];
}

// Returns the address at which Review goes on after this position.
function address(after) {
  if (!batch()) return desk.dataset.review;
  return `${desk.dataset.review}?batch=${batch()}&after=${after}`;
}

export function focus() {
  const field = byId("stage").querySelector("[autofocus]");
  field?.focus();
  // The text is selected so that keying replaces it, because the number pad has no backspace.
  field?.select?.();
}

// Puts the next page on the stage. With none in hand, it asks the clerk to wait.
export function show() {
  if (further && ahead.length < IN_HAND) fetchFurther();
  if (!further && !ahead.length) ahead = skipped.splice(0);
  // While the desk is about to be redrawn, it shows nothing that could be keyed.
  const [page, next] = isRedrawing() ? [] : upcoming();
  byId("stop-next").textContent = whereToStartAgain(page, next);
  if (!page) {
    byId("stage").replaceChildren(byId("waiting").content.cloneNode(true));
    const isAnythingComing = queue.length > 0 || further !== null;
    if (!isAnythingComing) redraw(reached);
  } else if (!page.isConnected) {
    byId("stage").replaceChildren(page);
    introduce(page);
  }
}

// Returns the sentence with which a stop tells the clerk where to go on.
function whereToStartAgain(page, next) {
  if (!page) return sentence("wait");
  if (!idOf(page)) return page.dataset.startAgain ?? sentence("nothingToKey");
  const start = sentence("startAgain", page.dataset);
  if (returned.includes(page) && idOf(next)) return `${start} ${sentence("andThen", next.dataset)}`;
  return start;
}

// Makes a page that has just come on the stage ready for keying, and announces it.
function introduce(page) {
  const id = idOf(page);
  htmx.process(page);
  page.querySelector("#outcomes")?.removeAttribute("data-armed");
  if (id) {
    if (!returned.includes(page)) restoreDraft(page);
    dropReminder(`paper ${id}`);
  }
  const wasSkipped = skippedBefore.has(id);
  if (wasSkipped) page.querySelector("[data-if-skipped]").hidden = false;
  if (wasSkipped || byId("another-bundle")) chime();
  markOnPullList();
  focus();
  const notes = desk.querySelectorAll("#messages .note, #stage .note:not([hidden]), #flag");
  const texts = [...notes].map((note) => note.textContent);
  announce([page.dataset.said, ...texts].join(" "));
}

export function markOnPullList() {
  const current = byId("decision")?.dataset.position;
  const items = byId("to-pull")?.querySelectorAll("li") ?? [];
  for (const item of items) {
    item.ariaCurrent = item.textContent === current ? "true" : null;
    item.classList.toggle("done", struckOff.has(item.textContent));
  }
}

export function strikeOff(position) {
  struckOff.add(position);
  markOnPullList();
}

export function unstrike(position) {
  struckOff.delete(position);
  markOnPullList();
}

const furtherRequest = () => ({ url: `${desk.dataset.further}?batch=${batch()}&after=${fetchedUpTo}` });

// Takes in a run of forms from the server, apart from those that are already in hand.
function takeRun(template) {
  const knownIds = new Set([...returned, ...ahead].map(idOf));
  const newForms = [...template.content.children].filter((form) => !knownIds.has(idOf(form)));
  ahead.push(...newForms);
  if (template.dataset.reaches) fetchedUpTo = Number(template.dataset.reaches);
  further = template.matches("[data-may-go-on]") ? furtherRequest() : null;
}

// This request does not wait in the queue, where a slow line would put it behind many saves.
async function fetchFurther() {
  const request = further;
  if (request.isSent) return;
  request.isSent = true;
  const answer = await ask(request);
  if (request !== further) return; // The desk or the part has changed meanwhile.
  const run = parsed(answer.text ?? "").getElementById("run");
  if (run) {
    takeRun(run);
    keepOnlyThePart();
  } else {
    // The desk is redrawn when those in hand run out. That brings the skipped ones back as well.
    further = null;
    skipped = [];
  }
  show();
}

// Starts again from the pages that the server has just drawn on the desk.
export function takeFromDesk() {
  const first = byId("stage").firstElementChild;
  const hasReturned = idOf(first) && returned.some((form) => idOf(form) === idOf(first));
  ahead = hasReturned ? [] : [first];
  skipped = [];
  struckOff.clear();
  fetchedUpTo = 0;
  reached = idOf(first) ? positionOf(first) - 1 : 0;
  takeRun(byId("run"));
  htmx.process(byId("poll"));
  showReminders();
  // The address may have named a cheque or chosen a bundle, which a reload must not do again.
  if (batch()) history.replaceState(null, "", address(reached));
}

export function drawDesk(html) {
  desk.replaceChildren(parsed(html));
  takeFromDesk();
  if (!batch()) history.replaceState(null, "", address());
  byId("stage").replaceChildren();
  desk.dispatchEvent(new Event("drawn"));
}

export function redraw(after = 0) {
  send({
    redraws: true,
    request: () => ({ url: address(after) }),
    done: ({ text }) => drawDesk(text),
  });
}

// Takes the page out of the order. The next one is shown once the caller has queued its request.
export function leave(page) {
  const isOther = (other) => other !== page;
  if (idOf(page) && !returned.includes(page)) reached = positionOf(page);
  returned = returned.filter(isOther);
  ahead = ahead.filter(isOther);
}

export function skip(form) {
  // A cheque that is skipped again waits for the next redraw, so that it holds up no other.
  const comesBackHere = part() && form.matches("[data-needs-paper]") && !skippedBefore.has(idOf(form));
  leave(form);
  form.remove();
  skippedBefore.add(idOf(form));
  if (comesBackHere) skipped.push(form);
  history.replaceState(null, "", address(reached));
  show();
}

export function putFirst(form) {
  returned.unshift(form);
}

// Puts a refused cheque's new form behind the other returned ones, in place of any old form of it.
export function putBack(form) {
  const isOther = (page) => idOf(page) !== idOf(form);
  returned = [...returned.filter(isOther), form];
  ahead = ahead.filter(isOther);
}

function keepOnlyThePart() {
  const [first, last = 0] = part().split("-").map(Number);
  function isKept(page) {
    if (!idOf(page)) return part() !== "";
    return first <= positionOf(page) && positionOf(page) <= last;
  }
  ahead = ahead.filter(isKept);
  skipped = skipped.filter(isKept);
  fetchedUpTo = Math.min(fetchedUpTo, last);
}

// Gives the person another part, or none if the span is empty. Returns whether they may go on with
// the page that is on screen.
export function changePart(span) {
  byId("stage").dataset.part = span;
  keepOnlyThePart();
  const [page] = upcoming();
  // A part that has grown goes on where the smaller one ended.
  further = span ? furtherRequest() : null;
  if (span === "") return false;
  const isWaiting = byId("one-moment") !== null;
  return page?.isConnected || isWaiting;
}

export function forgetAllAhead() {
  ahead = [];
  skipped = [];
  further = null;
}

queueEvents.addEventListener("change", show);
