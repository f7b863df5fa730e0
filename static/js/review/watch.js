// What colleagues do meanwhile: they bring new work, help with the bundle, or take it away.
import { announce } from "../feedback.js";
import { byId } from "./dom.js";
import { holdUntilTheStopEnds, queue, queueEvents } from "./queue.js";
import { changePart, forgetAllAhead, isRedrawing, markOnPullList, part, redraw, show } from "./stage.js";
import { chime, stop } from "./stop.js";

const LOOK_EVERY = 4000;
// A save's answer tells of a changed part too, so a busy page looks only to renew its pull list.
const WHILE_BUSY_EVERY = 30_000;
// A page that nobody has touched for longer only offers a bundle, so that it keeps none from others.
const AT_THE_DESK_WITHIN = 2 * 60 * 1000;
let touchedAt = Date.now();
let lookedAt = Date.now();
let isBusy = false;

export function look() {
  lookedAt = Date.now();
  htmx.trigger(byId("poll"), "look");
}

function isAtTheDesk() {
  return document.visibilityState === "visible" && Date.now() - touchedAt < AT_THE_DESK_WITHIN;
}

function followPart(holders) {
  // A redraw may have given the person their next bundle already.
  if (!part() || holders.dataset.part === part() || isRedrawing()) return;
  const news = holders.textContent.replace(/\s+/g, " ").trim();
  if (changePart(holders.dataset.part)) {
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

// The answer's parts are already in the page.
document.addEventListener("htmx:afterRequest", ({ target, detail: { xhr } }) => {
  if (target !== byId("poll") || xhr.status !== 200) return;
  markOnPullList();
  if (byId("holders")) followPart(byId("holders"));
  else if (byId("waiting-bundle")) takeNewWork();
});

for (const name of ["keydown", "pointermove", "pointerdown"]) {
  document.addEventListener(name, () => (touchedAt = Date.now()), true);
}

queueEvents.addEventListener("change", () => (isBusy = true));

setInterval(() => {
  const isDue = !isBusy || Date.now() - lookedAt > WHILE_BUSY_EVERY;
  isBusy = false;
  if (isDue && !stop.open && !queue.length) look();
}, LOOK_EVERY);
