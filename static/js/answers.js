// Some forms show the server's answer as the person types. The answer is cleared as soon as the text
// changes, so that it never stands beside a text that it is not about.
document.addEventListener("input", ({ target }) => {
  const source = target.closest("[data-answers-as-you-type]");
  if (!source) return;
  htmx.trigger(source, "htmx:abort");
  const answer = document.querySelector(source.getAttribute("hx-target"));
  answer.replaceChildren();
}, true);
