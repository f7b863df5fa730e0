// The order in which a bundle's cheques are shown. Each has a form of its own, and only one form is
// in the page at a time, so a digit can only ever be in the form of the cheque that was on screen.
import { restoreDraft } from "../drafts.js";
import { announce } from "../feedback.js";
import { byId, idOf, parsed, positionOf } from "./dom.js";
import { ask, queue, queueEvents, send } from "./queue.js";
import { dropReminder, showReminders } from "./reminders.js";
import { chime, sentence } from "./stop.js";

// Further cheques are fetched as soon as fewer than this many are in hand.
const IN_HAND = 20;

const desk = byId("desk");
const skippedBefore = new Set();
const struckOff = new Set(); // The positions that were saved, though a poll may not know it yet.
let returned = []; // The forms that were refused or undone. They are shown first.
let ahead = [];
let skipped = []; // They are shown last.
let further = null; // The request for the cheques after those in hand, if there may be any.
let fetchedUpTo = 0; // The position after which further cheques begin.
let reached = 0; // The position of the last cheque that the clerk has left behind.

export const isRedrawing = () => queue.some((job) => job.redraws);
const upcoming = () => [...returned, ...ahead, ...(further ? [] : skipped)];
const batch = () => byId("stage").dataset.batch;
export const part = () => byId("stage").dataset.part ?? "";

function address(after) {
  return batch() ? `${desk.dataset.review}?batch=${batch()}&after=${after}` : desk.dataset.review;
}

export function focus() {
  const field = byId("stage").querySelector("[autofocus]");
  field?.focus();
  // Selected, so that keying replaces it: the number pad has no backspace.
  field?.select?.();
}

export function show() {
  if (further && ahead.length < IN_HAND) fetchFurther();
  if (!further && !ahead.length) ahead = skipped.splice(0);
  // While the desk is about to be redrawn, it shows nothing that could be keyed.
  const [page, next] = isRedrawing() ? [] : upcoming();
  byId("stop-next").textContent = whereToStartAgain(page, next);
  if (!page?.isConnected) {
    byId("stage").replaceChildren(page ?? byId("waiting").content.cloneNode(true));
    if (page) introduce(page);
  }
  if (!page && !queue.length && !further) redraw(reached);
}

function whereToStartAgain(page, next) {
  if (!page) return sentence("wait");
  if (!idOf(page)) return page.dataset.startAgain ?? sentence("nothingToKey");
  const start = sentence("startAgain", page.dataset);
  return returned.includes(page) && idOf(next) ? `${start} ${sentence("andThen", next.dataset)}` : start;
}

function introduce(page) {
  const id = idOf(page);
  htmx.process(page);
  page.querySelector("#outcomes")?.removeAttribute("data-armed");
  if (id && !returned.includes(page)) restoreDraft(page);
  if (id) dropReminder(`paper ${id}`);
  if (skippedBefore.has(id)) page.querySelector("[data-if-skipped]").hidden = false;
  if (skippedBefore.has(id) || byId("another-bundle")) chime();
  markOnPullList();
  focus();
  const notes = desk.querySelectorAll("#messages .note, #stage .note:not([hidden]), #flag");
  announce([page.dataset.said, ...[...notes].map((note) => note.textContent)].join(" "));
}

export function markOnPullList() {
  const current = byId("decision")?.dataset.position;
  for (const item of byId("to-pull")?.querySelectorAll("li") ?? []) {
    item.ariaCurrent = item.textContent === current ? "true" : null;
    item.classList.toggle("done", struckOff.has(item.textContent));
  }
}

export function strikeOff(position, isDone) {
  if (isDone) struckOff.add(position);
  else struckOff.delete(position);
  markOnPullList();
}

const furtherRequest = () => ({ url: `${desk.dataset.further}?batch=${batch()}&after=${fetchedUpTo}` });

function takeRun(template) {
  const known = new Set([...returned, ...ahead].map(idOf));
  ahead.push(...[...template.content.children].filter((form) => !known.has(idOf(form))));
  fetchedUpTo = Number(template.dataset.reaches || fetchedUpTo);
  further = template.matches("[data-may-go-on]") ? furtherRequest() : null;
}

// It does not wait in the queue, where a slow line would put it behind many saves.
async function fetchFurther() {
  const request = further;
  if (request.isSent) return;
  request.isSent = true;
  const answer = await ask(request);
  if (request !== further) return;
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
  send({ redraws: true, request: () => ({ url: address(after) }), done: ({ text }) => drawDesk(text) });
}

// The caller shows the next page, once its request is in the queue.
export function leave(page) {
  const isOther = (each) => each !== page;
  if (idOf(page) && !returned.includes(page)) reached = positionOf(page);
  returned = returned.filter(isOther);
  ahead = ahead.filter(isOther);
}

export function skip(form) {
  // One that is skipped again waits for the next redraw, so that it holds up no other cheque.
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

export function putBack(form) {
  const isOther = (each) => idOf(each) !== idOf(form);
  returned = [...returned.filter(isOther), form];
  ahead = ahead.filter(isOther);
}

function keepOnlyThePart() {
  const [first, last = 0] = part().split("-").map(Number);
  const isKept = (page) => (idOf(page) ? positionOf(page) >= first && positionOf(page) <= last : part());
  ahead = ahead.filter(isKept);
  skipped = skipped.filter(isKept);
  fetchedUpTo = Math.min(fetchedUpTo, last);
}

// Returns whether the page on screen is still the person's to work on.
export function changePart(span) {
  byId("stage").dataset.part = span;
  keepOnlyThePart();
  const [page] = upcoming();
  // A part that has grown goes on where the smaller one ended.
  further = span ? furtherRequest() : null;
  return span !== "" && (page?.isConnected || byId("one-moment") !== null);
}

export function forgetAllAhead() {
  ahead = [];
  skipped = [];
  further = null;
}

queueEvents.addEventListener("change", show);
