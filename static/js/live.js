// A poll's answer brings each [data-live] part of the page up to date, except where somebody is at
// work. A part in the answer ("fresh") is matched with the one on screen ("shown") by its id.
const { noteThatTheListMoved } = window.presses;

const wasTypedIn = (input) => input.value !== input.defaultValue || input.hasAttribute("aria-invalid");

function isInUse(part) {
  const inputs = [...part.querySelectorAll("input:not([type=hidden])")];
  if (inputs.some(wasTypedIn)) return true;
  // A button that was merely clicked has the focus too, but does not show it.
  return part.matches(":has(:focus-visible), details[open], :has(details[open])");
}

// Returns a text that differs only if the part has changed. It leaves out the CSRF token and has a
// revision's `data-shown` for its value, because those two differ each time that a form is drawn.
function contentOf(part) {
  const hiddenFields = part.querySelectorAll("[type=hidden]:not([name=csrfmiddlewaretoken])");
  const values = [...hiddenFields].map((input) => input.dataset.shown ?? input.value);
  return [part.textContent.replace(/\s+/g, " "), ...values].join(" ");
}

function dropVanished(shown, fresh) {
  for (const part of shown.querySelectorAll("[data-live]")) {
    const hasVanished = !fresh.querySelector(`#${part.id}`);
    if (hasVanished && !isInUse(part)) part.remove();
  }
}

function update(shown, fresh) {
  // A table's rows are updated one by one, so that a click that has begun on one still counts.
  if (isInUse(shown) || shown.matches(":has(tr[data-live]:hover)")) {
    dropVanished(shown, fresh);
    refresh(fresh);
  } else {
    shown.replaceWith(fresh);
    htmx.process(fresh);
  }
}

// Puts the live parts within this piece of the answer into the page.
function refresh(parent) {
  let previous = null; // A part that is new goes after this one.
  for (const fresh of [...parent.children]) {
    if (!fresh.matches("[data-live]")) {
      refresh(fresh);
      continue;
    }
    const shown = document.getElementById(fresh.id);
    if (shown) {
      if (contentOf(shown) !== contentOf(fresh)) update(shown, fresh);
    } else if (previous) {
      previous.after(fresh);
      htmx.process(fresh);
    } else {
      refresh(fresh);
    }
    previous = document.getElementById(fresh.id);
  }
}

const topOf = (id) => document.getElementById(id)?.getBoundingClientRect().top;

document.addEventListener("htmx:afterRequest", ({ target, detail: { xhr } }) => {
  if (!target.matches("[data-poll]") || xhr.status !== 200) return;
  const holder = document.createElement("template");
  holder.innerHTML = xhr.responseText;
  const hoveredId = document.querySelector(".items .item:hover")?.id;
  const topBefore = topOf(hoveredId);
  refresh(holder.content);
  if (topOf(hoveredId) !== topBefore) noteThatTheListMoved();
});
