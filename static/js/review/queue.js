// Review's requests go one at a time, in order. A save stays in this tab until the server has it,
// so it outlasts a reload and signing in again, and only the same person sends it again.
import { keep, recall } from "../drafts.js";
import { LONGEST_WAIT } from "../presses.js";

const KEY = "unsaved";
const list = document.getElementById("unsaved");
// By the cheque's id. One that was refused stays until it is saved or skipped.
export const unsaved = new Map(recall(KEY));
export const queue = [];
let isSending = false;

export function remember() {
  keep(KEY, unsaved.size ? [...unsaved] : undefined);
  const labels = [...unsaved.values()].map(({ label }) => Object.assign(document.createElement("b"), { textContent: label }));
  list.replaceChildren(...(labels.length ? [list.dataset.label, ...labels] : []));
}

async function ask({ url, body }) {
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

// Each job has a `request` and a `done`. A job that gets no answer stays first in the queue.
export async function sendAll({ onFailure, onIdle }) {
  if (isSending) return;
  isSending = true;
  while (queue.length) {
    const request = (queue[0].sent ??= queue[0].request());
    const answer = request && (await ask(request).catch(() => ({ failed: true })));
    if (answer?.goTo || answer?.failed) {
      isSending = false;
      return onFailure(answer.goTo);
    }
    queue.shift().done(answer);
  }
  isSending = false;
  onIdle();
}
