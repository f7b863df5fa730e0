// This module polls for what colleagues do meanwhile: they bring new work, help with the bundle, or
// take it away.
import { announce } from "../feedback.js";
import { byId } from "./dom.js";
import { holdUntilTheStopEnds, queue, queueEvents } from "./queue.js";
import { changePart, forgetAllAhead, isRedrawing, markOnPullList, part, redraw, show } from "./stage.js";
import { chime, stop } from "./stop.js";

const POLL_EVERY = 4000;
// A save's answer tells of a changed part too, so a busy page polls only to renew its pull list.
const WHILE_BUSY_POLL_EVERY = 30_000;
// A page that nobody has touched for longer than this only offers a new bundle and does not take it,
// so that it keeps none from others.
const AT_THE_DESK_WITHIN = 2 * 60 * 1000;
let touchedAt = Date.now();
let polledAt = Date.now();
let isBusy = false;

export function pollNow() {
  polledAt = Date.now();
  htmx.trigger(byId("poll"), "look");
}

function isAtTheDesk() {
  return document.visibilityState === "visible" && Date.now() - touchedAt < AT_THE_DESK_WITHIN;
}

// Takes over the part that the poll says is this person's, and stops them if their cheque is gone.
function followPart(holders) {
  // A redraw may have given the person their next bundle already.
  if (!part() || holders.dataset.part === part() || isRedrawing()) return;
  const news = holders.textContent.replace(/\s+/g, " ").trim();
  const mayGoOn = changePart(holders.dataset.part);
  if (mayGoOn) {
    chime();
    announce(news);
  } else {
    holdUntilTheStopEnds(news);
    forgetAllAhead();
  }
  show();
}

function takeNewWork() {
  if (!isAtTheDesk() || queue.length) return;
  chime();
  redraw();
}

// By the time this runs, `live.js` has put the poll's answer into the page.
document.addEventListener("htmx:afterRequest", ({ target, detail: { xhr } }) => {
  if (target !== byId("poll") || xhr.status !== 200) return;
  markOnPullList();
  if (byId("holders")) followPart(byId("holders"));
  else if (byId("waiting-bundle")) takeNewWork();
});

for (const name of ["keydown", "pointermove", "pointerdown"]) {
  document.addEventListener(name, () => {
    touchedAt = Date.now();
  }, true);
}

queueEvents.addEventListener("change", () => {
  isBusy = true;
});

setInterval(() => {
  const isDue = !isBusy || Date.now() - polledAt > WHILE_BUSY_POLL_EVERY;
  isBusy = false;
  if (isDue && !stop.open && !queue.length) pollNow();
}, POLL_EVERY);
