// The clerk's steps in Review. Each moves the screen on at once, and reaches the server in its turn.
import "../live.js"; // It must have put a poll's answer in the page before `watch.js` looks there.
import { keep, restoreDraft } from "../drafts.js";
import { isReadyToCount, isReadyToSave } from "./checks.js";
import { byId, idOf, parsed } from "./dom.js";
import { listen } from "./keyboard.js";
import { cancelUndos, queue, remember, requestOf, send, unsaved } from "./queue.js";
import { dropReminder, takeReminders } from "./reminders.js";
import * as stage from "./stage.js";
import { chime, halt, sentence, sound, stop } from "./stop.js";
import { look } from "./watch.js";

const { DOUBLE_PRESS } = window.presses;

const desk = byId("desk");
// The saves that were made since the desk was drawn, each with its form, so that undo needs no wait.
let made = [];
let acceptedAt = -Infinity;

function settle(id) {
  unsaved.delete(id);
  keep(`cheque ${id}`);
  remember();
}

function swapIn(answer, ...ids) {
  for (const id of ids) {
    const fresh = answer.getElementById(id);
    if (fresh) byId(id)?.replaceWith(fresh);
  }
}

function save(id, facts, form) {
  const step = { id, form };
  if (form) made.push(step);
  unsaved.set(id, facts);
  remember();
  send({
    id,
    facts,
    request: () => facts,
    done({ isRefused, text }) {
      if (isRefused) return step.isUndone || comeBack(step, facts, parsed(text));
      if (!step.isUndone) settle(id);
      showSaved(step, parsed(text));
    },
  });
}

function showSaved(step, answer) {
  const { part } = answer.getElementById("last-step").dataset;
  step.undoRequest = requestOf(answer.getElementById("undo"));
  swapIn(answer, "last-step", "left-to-do");
  if (stage.part() && part !== stage.part()) look();
  const reminders = takeReminders(answer);
  const miss = reminders.find((each) => each.matches("[data-starts-the-bundle-anew]"));
  if (miss) {
    halt(miss.querySelector("p").textContent.trim());
    stage.redraw();
  } else if (reminders.length) {
    chime();
  }
}

function comeBack(step, { position }, answer) {
  const form = answer.querySelector("form");
  const why = (form?.querySelector("#refusal") ?? answer).textContent.trim();
  halt(sentence("refused", { position, why }));
  made = made.filter((each) => each !== step);
  // Such an undo was meant for this save, and would undo an earlier one.
  cancelUndos((job) => job.isUndo && job.redraws);
  stage.strikeOff(position, false);
  look();
  if (!form) return settle(step.id);
  keep(form.dataset.subject);
  stage.putBack(form);
}

function undo() {
  sound(330);
  if (made.length) undoInPlace(made.pop());
  else undoAndRedraw();
}

function undoInPlace(step) {
  const { id, form } = step;
  step.isUndone = true;
  settle(id);
  form.elements.number.value = "";
  form.elements.note.value = "";
  form.querySelector("#refusal")?.remove();
  stage.strikeOff(form.dataset.position, false);
  stage.putFirst(form);
  send({
    isUndo: true,
    // If the save was refused, there is nothing to undo.
    request: () => step.undoRequest,
    done(answer) {
      if (!answer) return;
      if (answer.isRefused) return halt(sentence("notUndone"), answer.text);
      showUndone(step, parsed(answer.text));
    },
  });
}

// The cheque's next save has to name the undo as the last step that it has seen.
function showUndone({ id, form }, answer) {
  const { value } = answer.getElementById("decision").elements.last_decision_id;
  form.elements.last_decision_id.value = value;
  for (const job of queue.filter((each) => each.id === id)) {
    job.facts.body.find(([name]) => name === "last_decision_id")[1] = value;
  }
  remember();
  swapIn(answer, "last-step", "left-to-do");
  dropReminder(`paper ${id}`);
}

function undoAndRedraw() {
  send({
    redraws: true,
    isUndo: true,
    // Which step is the last is known only when those before it have been answered.
    request: () => byId("undo") && requestOf(byId("undo")),
    done(answer) {
      if (answer && !answer.isRefused) stage.drawDesk(answer.text);
      else halt(sentence("notUndone"));
    },
  });
}

function decide(form, button) {
  const id = idOf(form);
  if (button.id === "skip") {
    sound(330);
    settle(id);
    form.elements.number.value = "";
    return stage.skip(form);
  }
  // The keys that accept the sure ones would take a suggestion in the next bundle.
  if (button.name === "pick" && performance.now() - acceptedAt < DOUBLE_PRESS) return halt(sentence("tooSoon"));
  if (!isReadyToSave(form, button)) return;
  const { position, file } = form.dataset;
  const what = button.name === "pick" ? button.value : form.elements.number.value;
  const label = what ? `${position}: ${what}` : position;
  const facts = { ...requestOf(form, button), position, file, label };
  byId("messages").replaceChildren();
  stage.strikeOff(position, true);
  stage.leave(form);
  save(id, facts, form);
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
      if (isRefused) return refuseCount(text);
      const answer = parsed(text);
      keep(form.dataset.subject);
      swapIn(answer, "count");
      if (takeReminders(answer).length) chime();
    },
  });
  stage.focus();
}

function refuseCount(why) {
  halt(sentence("countNotSaved"), why);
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
  made = [];
  desk.querySelectorAll("[data-counts]").forEach(restoreDraft);
});

stop.addEventListener("end", stage.focus);

listen({ undo });
stage.takeFromDesk();
if (unsaved.size) {
  stage.forgetAllAhead();
  for (const [id, facts] of unsaved) save(id, facts);
} else {
  stage.show();
  stage.markOnPullList();
  stage.focus();
}
