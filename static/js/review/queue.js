// Review's steps go to the server one at a time, in order. A save stays in this tab until the server
// has it, so it outlasts a reload and signing in again, and only the same person sends it again.
import { keep, recall, UNSAVED } from "../drafts.js";
import { byId } from "./dom.js";
import { halt, sentence, stop } from "./stop.js";

const { LONGEST_WAIT } = window.presses;

// By the cheque's id. One that was refused stays until it is saved or skipped.
export const unsaved = new Map(recall(UNSAVED));
// Each job has a `request` and a `done`. A job that gets no answer stays first.
export const queue = [];
// It says "change" when a job is added or done.
export const queueEvents = new EventTarget();
let isSending = false;
let isHeld = false;
let signInAt = null;

export function remember() {
  keep(UNSAVED, unsaved.size ? [...unsaved] : undefined);
  const list = byId("unsaved");
  const labels = [...unsaved.values()].map(({ label }) => Object.assign(document.createElement("b"), { textContent: label }));
  list.replaceChildren(...(labels.length ? [list.dataset.label, ...labels] : []));
}

// The token is added when it is sent, which may be after signing in again.
export function requestOf(form, button) {
  const body = [...new FormData(form, button)].filter(([name]) => name !== "csrfmiddlewaretoken");
  return { url: form.getAttribute("action"), body };
}

async function fetchAnswer({ url, body }) {
  const token = document.querySelector("[name=csrfmiddlewaretoken]").value;
  const headers = { "HX-Request": "true", "X-CSRFToken": token };
  const options = { headers, signal: AbortSignal.timeout(LONGEST_WAIT) };
  const response = await fetch(url, body ? { ...options, method: "POST", body: new URLSearchParams(body) } : options);
  // With an old token, somebody has signed in since, and it may be somebody else.
  const redirect = response.headers.get("HX-Redirect");
  const goTo = response.status === 403 ? location.href : redirect?.includes("ended=") && redirect;
  const isRefused = [409, 422].includes(response.status);
  return { goTo, isRefused, failed: !response.ok && !isRefused, text: await response.text() };
}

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
    const request = (queue[0].sent ??= queue[0].request());
    const answer = await (request && ask(request));
    if (answer?.goTo || answer?.failed) {
      fail(answer.goTo);
    } else {
      queue.shift().done(answer);
      queueEvents.dispatchEvent(new Event("change"));
    }
  }
  isSending = false;
}

function fail(goTo) {
  signInAt = goTo;
  holdUntilTheStopEnds(sentence(goTo ? "ended" : "failed"));
  if (goTo) cancelUndos((job) => job.isUndo);
}

export function holdUntilTheStopEnds(why) {
  isHeld = true;
  halt(why);
}

export function cancelUndos(isCancelled) {
  if (!queue.some(isCancelled)) return;
  queue.splice(0, Infinity, ...queue.filter((job) => !isCancelled(job)));
  halt(sentence("notUndone"));
}

stop.addEventListener("end", () => {
  if (signInAt) return location.assign(signInAt);
  isHeld = false;
  sendAll();
});

addEventListener("beforeunload", (event) => unsaved.size && !signInAt && event.preventDefault());
