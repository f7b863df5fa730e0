// Failures go to a banner and leave the page as it is. Results go to screen readers.
const banner = document.getElementById("alert");
const announcer = document.getElementById("announcer");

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
  const fallback = xhr.status === 413
    ? "That is more than the server takes at once. The limit is 256 MiB a file. Nothing was stored."
    : `The server failed (${xhr.status}). What you typed is still here: try again.`;
  warn(isSentence && xhr.status !== 413 ? xhr.responseText : fallback, elt);
});

for (const failure of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(failure, ({ target }) => {
    const lost = isAside(target) ? "This page may be out of date." : "What you typed is still here: try again.";
    warn(`The server cannot be reached. ${lost}`, target);
  });
}

// A server that hangs must show as plainly as a dead one. Whole files may take minutes.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (!detail.elt.matches("[enctype]")) detail.timeout = 45_000;
});

document.addEventListener("htmx:afterSettle", announceMarked);
announceMarked();
