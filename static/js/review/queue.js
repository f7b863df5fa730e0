// Review's steps go to the server one at a time, in order. A save stays in this tab until the server
// has it, so it outlasts a reload and signing in again, and only the same person sends it again.
import { forget, keep, recall, UNSAVED } from "../drafts.js";
import { byId } from "./dom.js";
import { halt, sentence, stop } from "./stop.js";

const { LONGEST_WAIT } = window.presses;

const FORBIDDEN = 403;
const REFUSALS = [409, 422];

// This holds each save that the server does not have yet, under its cheque's id. One that was
// refused stays until its cheque is saved or skipped.
export const unsaved = new Map(recall(UNSAVED));
// Each job has two functions. `request` is called when its turn comes, and may return nothing to
// send. `done` then gets the answer, if there is one. A job that fails stays first in the queue.
export const queue = [];
// This gets a "change" event whenever a job is added or done.
export const queueEvents = new EventTarget();
let isSending = false;
let isHeld = false;
let signInUrl = null;

function boldText(text) {
  const element = document.createElement("b");
  element.textContent = text;
  return element;
}

// Writes `unsaved` to the tab's storage, and lists it on screen.
export function storeUnsaved() {
  const list = byId("unsaved");
  if (unsaved.size) {
    keep(UNSAVED, [...unsaved]);
    const labels = [...unsaved.values()].map(({ label }) => boldText(label));
    list.replaceChildren(list.dataset.label, ...labels);
  } else {
    forget(UNSAVED);
    list.replaceChildren();
  }
}

// The CSRF token is left out until the request is sent, which may be after signing in again.
export function requestOf(form, button) {
  const body = [...new FormData(form, button)].filter(([name]) => name !== "csrfmiddlewaretoken");
  return { url: form.getAttribute("action"), body };
}

// Returns where the person has to go to sign in again, or null if they need not.
function signInUrlOf(response) {
  // If the token is refused, somebody has signed in since, and it may be somebody else.
  if (response.status === FORBIDDEN) return location.href;
  const redirect = response.headers.get("HX-Redirect");
  return redirect?.includes("ended=") ? redirect : null;
}

async function fetchAnswer({ url, body }) {
  const token = document.querySelector("[name=csrfmiddlewaretoken]").value;
  const headers = { "HX-Request": "true", "X-CSRFToken": token };
  const options = { headers, signal: AbortSignal.timeout(LONGEST_WAIT) };
  if (body) {
    options.method = "POST";
    options.body = new URLSearchParams(body);
  }
  const response = await fetch(url, options);
  const isRefused = REFUSALS.includes(response.status);
  return {
    signInUrl: signInUrlOf(response),
    isRefused,
    failed: !response.ok && !isRefused,
    text: await response.text(),
  };
}

// Sends a request at once, and resolves to its answer even if the network fails.
export const ask = (request) => fetchAnswer(request).catch(() => ({ failed: true }));

export function send(job) {
  queue.push(job);
  sendAll();
  queueEvents.dispatchEvent(new Event("change"));
}

async function sendAll() {
  if (isSending) return;
  isSending = true;
  while (queue.length && !isHeld) {
    const job = queue[0];
    job.sent ??= job.request(); // A job that is tried again sends the same request.
    const pending = job.sent ? ask(job.sent) : null;
    // This waits even with nothing to send, so that no job is done before `send` has returned.
    const answer = await pending;
    if (answer?.signInUrl || answer?.failed) {
      holdAfterFailure(answer);
    } else {
      queue.shift().done(answer);
      queueEvents.dispatchEvent(new Event("change"));
    }
  }
  isSending = false;
}

function holdAfterFailure(answer) {
  signInUrl = answer.signInUrl;
  if (signInUrl) {
    holdUntilTheStopEnds(sentence("ended"));
    // Only saves outlast signing in again, so the clerk is told that their undos are lost.
    cancelUndos((job) => job.isUndo);
  } else {
    holdUntilTheStopEnds(sentence("failed"));
  }
}

export function holdUntilTheStopEnds(reason) {
  isHeld = true;
  halt(reason);
}

export function cancelUndos(isCancelled) {
  if (!queue.some(isCancelled)) return;
  const remaining = queue.filter((job) => !isCancelled(job));
  queue.splice(0, queue.length, ...remaining);
  halt(sentence("notUndone"));
}

stop.addEventListener("end", () => {
  if (signInUrl) {
    location.assign(signInUrl);
  } else {
    isHeld = false;
    sendAll();
  }
});

// The browser asks before the clerk leaves unsaved work behind, unless they go to sign in.
addEventListener("beforeunload", (event) => {
  if (unsaved.size && !signInUrl) event.preventDefault();
});
