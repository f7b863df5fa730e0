// This module carries out the clerk's steps in Review. Each step moves the screen on at once, and
// reaches the server in its turn.
import "../live.js"; // It must have put a poll's answer in the page before `watch.js` looks there.
import { forget, restoreDraft } from "../drafts.js";
import { isReadyToCount, isReadyToSave } from "./checks.js";
import { byId, idOf, parsed } from "./dom.js";
import { listen } from "./keyboard.js";
import { cancelUndos, queue, requestOf, send, storeUnsaved, unsaved } from "./queue.js";
import { dropReminder, takeReminders } from "./reminders.js";
import * as stage from "./stage.js";
import { beep, chime, halt, sentence, stop } from "./stop.js";
import { pollNow } from "./watch.js";

const { DOUBLE_PRESS } = window.presses;

const desk = byId("desk");
// These are the saves since the desk was drawn. Each keeps its form, so that undo needs no wait.
let undoableSteps = [];
let acceptedAt = -Infinity;

function forgetUnsaved(id) {
  unsaved.delete(id);
  forget(`cheque ${id}`);
  storeUnsaved();
}

// Replaces the page's elements of these ids with those in the server's answer.
function swapIn(answer, ...ids) {
  for (const id of ids) {
    const fresh = answer.getElementById(id);
    if (fresh) byId(id)?.replaceWith(fresh);
  }
}

// `decision` is the request, with the position, file and label by which it is listed while unsaved.
// A save that is sent again after a reload has no form.
function save(id, decision, form) {
  const step = { id, form };
  if (form) undoableSteps.push(step);
  unsaved.set(id, decision);
  storeUnsaved();
  send({
    id,
    decision,
    request: () => decision,
    done({ isRefused, text }) {
      if (isRefused) {
        if (!step.isUndone) showRefused(step, decision.position, parsed(text));
        return;
      }
      if (!step.isUndone) forgetUnsaved(id);
      showSaved(step, parsed(text));
    },
  });
}

function showSaved(step, answer) {
  const { part } = answer.getElementById("last-step").dataset;
  step.undoRequest = requestOf(answer.getElementById("undo"));
  swapIn(answer, "last-step", "left-to-do");
  const hasPartChanged = stage.part() && part !== stage.part();
  if (hasPartChanged) pollNow();
  const reminders = takeReminders(answer);
  const failedSpotCheck = reminders.find((reminder) => reminder.matches("[data-starts-the-bundle-anew]"));
  if (failedSpotCheck) {
    halt(failedSpotCheck.querySelector("p").textContent.trim());
    stage.redraw();
  } else if (reminders.length) {
    chime();
  }
}

// Stops the clerk, and brings the cheque back if the answer has a form for it.
function showRefused(step, position, answer) {
  const form = answer.querySelector("form");
  const refusal = form?.querySelector("#refusal") ?? answer;
  halt(sentence("refused", { position, why: refusal.textContent.trim() }));
  undoableSteps = undoableSteps.filter((other) => other !== step);
  // A waiting undo of "the last step" was meant for this save, and would now undo an earlier one.
  cancelUndos((job) => job.isUndo && job.redraws);
  stage.unstrike(position);
  pollNow();
  if (form) {
    forget(form.dataset.subject);
    stage.putBack(form);
  } else {
    forgetUnsaved(step.id);
  }
}

function undo() {
  beep();
  if (undoableSteps.length) undoInPlace(undoableSteps.pop());
  else undoAndRedraw();
}

function undoInPlace(step) {
  const { id, form } = step;
  step.isUndone = true;
  forgetUnsaved(id);
  form.elements.number.value = "";
  form.elements.note.value = "";
  form.querySelector("#refusal")?.remove();
  stage.unstrike(form.dataset.position);
  stage.putFirst(form);
  send({
    isUndo: true,
    // If the save was refused, there is nothing to undo.
    request: () => step.undoRequest,
    done(answer) {
      if (!answer) return;
      if (answer.isRefused) halt(sentence("notUndone"), answer.text);
      else showUndone(step, parsed(answer.text));
    },
  });
}

// The cheque's next save has to name the undo as the last step that it has seen.
function showUndone({ id, form }, answer) {
  const lastDecisionId = answer.getElementById("decision").elements.last_decision_id.value;
  form.elements.last_decision_id.value = lastDecisionId;
  const waitingSaves = queue.filter((job) => job.id === id);
  for (const job of waitingSaves) {
    const nameAndValue = job.decision.body.find(([name]) => name === "last_decision_id");
    nameAndValue[1] = lastDecisionId;
  }
  storeUnsaved();
  swapIn(answer, "last-step", "left-to-do");
  dropReminder(`paper ${id}`);
}

function undoAndRedraw() {
  send({
    redraws: true,
    isUndo: true,
    // Which step is the last is known only when those before it have been answered.
    request() {
      const form = byId("undo");
      return form ? requestOf(form) : null;
    },
    done(answer) {
      if (answer && !answer.isRefused) stage.drawDesk(answer.text);
      else halt(sentence("notUndone"));
    },
  });
}

function skip(form) {
  beep();
  forgetUnsaved(idOf(form));
  form.elements.number.value = "";
  stage.skip(form);
}

function decide(form, button) {
  if (button.id === "skip") {
    skip(form);
    return;
  }
  const takesSuggestion = button.name === "pick";
  // Pressed twice, the keys that accept the sure ones would take a suggestion in the next bundle.
  if (takesSuggestion && performance.now() - acceptedAt < DOUBLE_PRESS) {
    halt(sentence("tooSoon"));
    return;
  }
  if (!isReadyToSave(form, button)) return;
  const { position, file } = form.dataset;
  const number = takesSuggestion ? button.value : form.elements.number.value;
  const label = number ? `${position}: ${number}` : position;
  const decision = { ...requestOf(form, button), position, file, label };
  byId("messages").replaceChildren();
  stage.strikeOff(position);
  stage.leave(form);
  save(idOf(form), decision, form);
}

function accept(form) {
  const request = requestOf(form);
  acceptedAt = performance.now();
  stage.forgetAllAhead();
  send({ request: () => request, done() {} });
}

function giveCount(form) {
  if (!isReadyToCount(form)) return;
  const request = requestOf(form);
  stage.leave(form.closest("#stage > *"));
  form.hidden = true;
  send({
    request: () => request,
    done({ isRefused, text }) {
      if (isRefused) showRefusedCount(text);
      else showCounted(form, parsed(text));
    },
  });
  stage.focus();
}

function showCounted(form, answer) {
  forget(form.dataset.subject);
  swapIn(answer, "count");
  const reminders = takeReminders(answer);
  if (reminders.length) chime();
}

function showRefusedCount(reason) {
  halt(sentence("countNotSaved"), reason);
  stage.redraw();
}

desk.addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  if (!form.matches("#undo, #accept, #decision, [data-counts]")) return;
  event.preventDefault();
  if (form.id === "undo") undo();
  else if (form.id === "accept") accept(form);
  else if (form.id === "decision") decide(form, button);
  else giveCount(form);
});

desk.addEventListener("drawn", () => {
  undoableSteps = [];
  desk.querySelectorAll("[data-counts]").forEach(restoreDraft);
});

stop.addEventListener("end", stage.focus);

listen({ undo });
stage.takeFromDesk();
if (unsaved.size) {
  // The page was drawn without these saves, so they are sent first, and the desk is then redrawn.
  stage.forgetAllAhead();
  for (const [id, decision] of unsaved) save(id, decision);
} else {
  stage.show();
  stage.markOnPullList();
  stage.focus();
}
