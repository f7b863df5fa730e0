// Bring each [data-live] part up to date from a poll, except where somebody is at work.
const { noteThatTheListMoved } = window.presses;

function isInUse(part) {
  const typedIn = [...part.querySelectorAll("input:not([type=hidden])")].some(
    (input) => input.value !== input.defaultValue || input.hasAttribute("aria-invalid"),
  );
  // A button that was merely clicked has the focus too, but does not show it.
  return typedIn || part.matches(":has(:focus-visible), details[open], :has(details[open])");
}

// The token and the revision's value differ each time that a form is drawn.
function contentOf(part) {
  const facts = part.querySelectorAll("[type=hidden]:not([name=csrfmiddlewaretoken])");
  const values = [...facts].map((input) => input.dataset.shown ?? input.value);
  return [part.textContent.replace(/\s+/g, " "), ...values].join(" ");
}

function dropVanished(shown, fresh) {
  for (const part of shown.querySelectorAll("[data-live]")) {
    if (!fresh.querySelector(`#${part.id}`) && !isInUse(part)) part.remove();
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

function refresh(parent) {
  let previous = null;
  for (const fresh of [...parent.children]) {
    const isLive = fresh.matches("[data-live]");
    const shown = isLive && document.getElementById(fresh.id);
    if (isLive && !shown && previous) {
      previous.after(fresh);
      htmx.process(fresh);
    } else if (!shown) {
      refresh(fresh);
    } else if (contentOf(shown) !== contentOf(fresh)) {
      update(shown, fresh);
    }
    if (isLive) previous = document.getElementById(fresh.id);
  }
}

const placeOf = (id) => document.getElementById(id)?.getBoundingClientRect().top;

document.addEventListener("htmx:afterRequest", ({ target, detail: { xhr } }) => {
  if (!target.matches("[data-poll]") || xhr.status !== 200) return;
  const holder = document.createElement("template");
  holder.innerHTML = xhr.responseText;
  const aimedAt = document.querySelector(".items .item:hover")?.id;
  const before = placeOf(aimedAt);
  refresh(holder.content);
  if (placeOf(aimedAt) !== before) noteThatTheListMoved();
});
