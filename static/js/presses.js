// This script guards against pressing twice. A button is disabled while its form is on its way,
// though a second request would do no harm. Once the answer is on screen, a second press would land
// on something new, which nobody has looked at, so such a press is dropped. The last press is kept in
// the tab's storage, because its answer may be a new page.
//
// It is not a module, because only a plain script runs before the page is drawn in every browser.
"use strict";
{
  // All times are in milliseconds.
  // A download loads no page, so its button is enabled again after this long.
  const DOWNLOAD_TAKES = 2000;
  const LONGEST_WAIT = 45_000;
  // A press this soon after the last one, or after its answer appeared, was not meant for the answer.
  const DOUBLE_PRESS = 700;
  const TIME_TO_SEE = 400;
  const DOUBLE_CLICK = 1500;
  const SENDS_WITHOUT_A_FORM = "button[hx-post], a[href*='.txt'], a[href*='.csv'], a[href*='.zip']";
  const KEY = "last press";

  // A press has its time `at`, its form's `action`, its `button`, and whether it `isInList` of open
  // items. Later it gets the times `answeredAt` and `shownAt`, and whether it `worked`.
  let last = JSON.parse(sessionStorage.getItem(KEY) ?? "{}");
  let isByPointer = false;

  function remember(press) {
    last = press;
    sessionStorage.setItem(KEY, JSON.stringify(press));
  }

  const forgetLastPress = () => remember({});

  // A list that has moved under the pointer is treated like an answer that has just appeared.
  function noteThatTheListMoved() {
    remember({ worked: true, isInList: true, at: 0, shownAt: Date.now() });
  }

  // Returns whether the answer says that the person's session has ended.
  const hasEnded = (xhr) => xhr.getResponseHeader("HX-Redirect")?.includes("ended=");
  const leavesPage = (xhr) => xhr.getResponseHeader("HX-Redirect") || xhr.getResponseHeader("HX-Refresh");

  // Returns a function that enables the buttons again.
  function disableButtons(form) {
    const buttons = [...form.elements].filter((field) => field.type === "submit" && !field.disabled);
    const focused = buttons.find((button) => button === document.activeElement);
    for (const button of buttons) button.disabled = true;
    return () => {
      for (const button of buttons) button.disabled = false;
      if (document.activeElement === document.body) focused?.focus();
    };
  }

  function drop(event) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  function isSecondClick(event) {
    const clickCount = event.detail;
    return clickCount > 1 && Date.now() - last.at < DOUBLE_CLICK;
  }

  function repeatsTheLast(press) {
    const isSameForm = press.action === last.action;
    if (!isByPointer) return isSameForm;
    const isSameButton = isSameForm && press.button === last.button;
    // An open item that is settled leaves its list, and the next one slides under the pointer.
    const areBothInAList = press.isInList && last.isInList;
    return isSameButton || areBothInAList;
  }

  function isTooSoon(press) {
    const shownAt = last.shownAt ?? Infinity; // The answer may not be on screen yet.
    return press.at < Math.max(last.at + DOUBLE_PRESS, shownAt + TIME_TO_SEE);
  }

  // This page is the last press's answer only if that press began its loading.
  const lastActiveAt = last.answeredAt ?? last.at;
  if (lastActiveAt > performance.timeOrigin - TIME_TO_SEE) {
    remember({ ...last, shownAt: Date.now() });
  } else {
    forgetLastPress();
  }

  document.addEventListener("input", forgetLastPress, true);

  document.addEventListener("mousedown", (event) => {
    // The second click of a double click would take the focus from the next cheque's box.
    if (isSecondClick(event)) event.preventDefault();
  }, true);

  document.addEventListener("click", (event) => {
    isByPointer = event.detail > 0; // A click that a key makes has a count of 0.
    if (isSecondClick(event)) {
      drop(event);
    } else if (event.target.closest(SENDS_WITHOUT_A_FORM)) {
      remember({ at: Date.now() });
    }
  }, true);

  document.addEventListener("submit", (event) => {
    const { target: form, submitter } = event;
    const press = {
      action: form.getAttribute("action"),
      button: submitter?.value,
      isInList: form.closest(".items") !== null,
      at: Date.now(),
    };
    if (last.worked && repeatsTheLast(press) && isTooSoon(press)) {
      drop(event);
    } else if (!form.matches(".htmx-request")) {
      remember(press);
    }
  }, true);

  document.addEventListener("htmx:beforeOnLoad", ({ target, detail: { xhr } }) => {
    if (target.getAttribute("action") !== last.action || last.answeredAt) return;
    remember({
      ...last,
      worked: xhr.status < 400 && !hasEnded(xhr),
      answeredAt: Date.now(),
      shownAt: leavesPage(xhr) ? null : Date.now(),
    });
  });

  document.addEventListener("htmx:beforeSend", ({ target, detail: { xhr } }) => {
    if (!target.matches("form, button") || target.matches("[data-answers-as-you-type]")) return;
    const enableButtons = disableButtons(target.closest("form"));
    xhr.addEventListener("loadend", () => {
      const delay = leavesPage(xhr) ? LONGEST_WAIT : 0;
      setTimeout(enableButtons, delay);
    });
  });

  // This is for the forms that the browser sends itself, without htmx.
  addEventListener("submit", ({ target: form, defaultPrevented }) => {
    if (defaultPrevented || form.getAttribute("method") !== "post") return;
    const mayDownload = form.matches("[data-downloads], #changelist-form");
    // The buttons are disabled a moment later, because a disabled button's own value is not sent.
    setTimeout(() => {
      const enableButtons = disableButtons(form);
      setTimeout(enableButtons, mayDownload ? DOWNLOAD_TAKES : LONGEST_WAIT);
    });
    if (mayDownload) {
      // A download may change what the page shows, so its poll is asked to look.
      setTimeout(() => document.body.dispatchEvent(new Event("changed")), DOWNLOAD_TAKES / 2);
    }
  });

  // A page that Back brings out of the browser's memory is out of date, and its button is disabled.
  addEventListener("pageshow", ({ persisted }) => {
    if (persisted) location.reload();
  });

  // Reloading a page that answered a form must not send the form again.
  history.replaceState(history.state, "", location.href);

  window.presses = { DOUBLE_PRESS, LONGEST_WAIT, forgetLastPress, hasEnded, noteThatTheListMoved };
}
