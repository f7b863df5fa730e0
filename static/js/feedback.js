// Failures go to a banner and leave the page as it is. Results go to screen readers.
const { hasEnded, LONGEST_WAIT } = window.presses;

const SLOW = 2500;
const STILL_TYPING = 5000;
const banner = document.getElementById("alert");
const announcer = document.getElementById("announcer");
export const sentences = banner.dataset;

// Polls and checks run by themselves: their failure must not pass for that of a save.
const isAside = (element) => element.matches("[data-poll], [data-aside], #importing");

export function warn(message, source) {
  if (isAside(source) && banner.textContent) return;
  banner.textContent = message;
  banner.dataset.aside = isAside(source);
}

export function announce(message) {
  announcer.textContent = message;
}

function announceMarked() {
  const marked = [...document.querySelectorAll("[data-announce]")];
  if (marked.length) announce(marked.map((element) => element.textContent.trim()).join(" "));
  marked.forEach((element) => element.removeAttribute("data-announce"));
}

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { xhr, requestConfig: { elt } } = detail;
  const isSentence = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  if (xhr.status < 400 || (detail.shouldSwap && !isSentence)) {
    if (!isAside(elt) || banner.dataset.aside === "true") banner.textContent = "";
    return;
  }
  detail.shouldSwap = false;
  const token = xhr.getResponseHeader("X-CSRFToken");
  if (token) document.getElementsByName("csrfmiddlewaretoken").forEach((input) => (input.value = token));
  if (xhr.status === 413) warn(sentences.tooLarge, elt);
  else warn(isSentence ? xhr.responseText : sentences.failed.replace("{status}", xhr.status), elt);
});

for (const failure of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(failure, ({ target }) => {
    warn(isAside(target) ? sentences.outOfDate : sentences.unreachable, target);
  });
}

// A server that hangs must show as plainly as a dead one. Whole files may take minutes.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (!detail.elt.matches("[enctype]")) detail.timeout = LONGEST_WAIT;
});

document.addEventListener("htmx:beforeSend", ({ target, detail: { xhr } }) => {
  if (isAside(target) || target.matches("[enctype]")) return;
  const timer = setTimeout(() => warn(sentences.slow, target), SLOW);
  xhr.addEventListener("loadend", () => clearTimeout(timer));
});
document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.matches("[enctype], [data-downloads]")) return;
  const timer = setTimeout(() => warn(sentences.slow, event.target), SLOW);
  addEventListener("pagehide", () => clearTimeout(timer));
});

// Let them finish what they are typing: the rest of it would land in the sign-in form.
let typedAt = -Infinity;
document.addEventListener("input", () => (typedAt = performance.now()));
document.addEventListener("htmx:beforeOnLoad", (event) => {
  if (!hasEnded(event.detail.xhr) || !isAside(event.target) || performance.now() - typedAt > STILL_TYPING) return;
  event.preventDefault();
  warn(sentences.ended, event.target);
});

document.addEventListener("htmx:afterSettle", announceMarked);
announceMarked();
