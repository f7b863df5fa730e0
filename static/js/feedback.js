// Failures go to a banner and leave the page as it is. Results go to screen readers.
const { hasEnded, LONGEST_WAIT } = window.presses;

// These two times are in milliseconds.
const SLOW_AFTER = 2500;
const STILL_TYPING_WITHIN = 5000;
const CONTENT_TOO_LARGE = 413;
const banner = document.getElementById("alert");
const announcer = document.getElementById("announcer");
export const sentences = banner.dataset;

// Polls and checks run by themselves, so their failure must not be mistaken for that of a save.
const isBackground = (element) => element.matches("[data-poll], [data-aside], #importing");
const sendsFiles = (element) => element.matches("[enctype]");

export function warn(message, source) {
  if (isBackground(source) && banner.textContent) return;
  banner.textContent = message;
  banner.dataset.aside = isBackground(source);
}

// A background request that works clears only a warning that came from the background.
function clearWarning(source) {
  if (!isBackground(source) || banner.dataset.aside === "true") banner.textContent = "";
}

export function announce(message) {
  announcer.textContent = message;
}

function announceMarked() {
  const marked = [...document.querySelectorAll("[data-announce]")];
  if (marked.length) announce(marked.map((element) => element.textContent.trim()).join(" "));
  for (const element of marked) element.removeAttribute("data-announce");
}

const isSentence = (xhr) => xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");

function describeFailure(xhr) {
  if (xhr.status === CONTENT_TOO_LARGE) return sentences.tooLarge;
  if (isSentence(xhr)) return xhr.responseText;
  return sentences.failed.replace("{status}", xhr.status);
}

// The answer to a stale CSRF token brings a new one, so that the next press works.
function takeNewToken(xhr) {
  const token = xhr.getResponseHeader("X-CSRFToken");
  if (!token) return;
  for (const input of document.getElementsByName("csrfmiddlewaretoken")) input.value = token;
}

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { xhr } = detail;
  const source = detail.requestConfig.elt;
  const isShownInThePage = detail.shouldSwap && !isSentence(xhr);
  if (xhr.status < 400 || isShownInThePage) {
    clearWarning(source);
    return;
  }
  detail.shouldSwap = false;
  takeNewToken(xhr);
  warn(describeFailure(xhr), source);
});

for (const failure of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(failure, ({ target }) => {
    warn(isBackground(target) ? sentences.outOfDate : sentences.unreachable, target);
  });
}

// A server that hangs must show as plainly as a dead one. Only sending files may take minutes.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (!sendsFiles(detail.elt)) detail.timeout = LONGEST_WAIT;
});

document.addEventListener("htmx:beforeSend", ({ target, detail: { xhr } }) => {
  if (isBackground(target) || sendsFiles(target)) return;
  const timer = setTimeout(() => warn(sentences.slow, target), SLOW_AFTER);
  xhr.addEventListener("loadend", () => clearTimeout(timer));
});

document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.matches("[enctype], [data-downloads]")) return;
  const timer = setTimeout(() => warn(sentences.slow, event.target), SLOW_AFTER);
  addEventListener("pagehide", () => clearTimeout(timer));
});

let typedAt = -Infinity;
document.addEventListener("input", () => {
  typedAt = performance.now();
});

// If a background request finds that the session has ended, a person who is typing stays on the
// page. Otherwise the rest of their text would land in the sign-in form.
document.addEventListener("htmx:beforeOnLoad", (event) => {
  const isTyping = performance.now() - typedAt <= STILL_TYPING_WITHIN;
  if (hasEnded(event.detail.xhr) && isBackground(event.target) && isTyping) {
    event.preventDefault();
    warn(sentences.ended, event.target);
  }
});

document.addEventListener("htmx:afterSettle", announceMarked);
announceMarked();
