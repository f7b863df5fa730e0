// A verdict on what was typed goes as soon as the text changes, so that it never stands beside another.
document.addEventListener("input", ({ target }) => {
  const asker = target.closest("[data-answers-as-you-type]");
  if (!asker) return;
  htmx.trigger(asker, "htmx:abort");
  document.querySelector(asker.getAttribute("hx-target")).replaceChildren();
}, true);
