// A button is disabled while its form is on its way, though the server takes a second press calmly.
// Once the answer is on screen, a second press would land on something new, which nobody has looked
// at. Those are dropped here.
//
// It is no module, because only a plain script runs before the page is drawn in every browser.
"use strict";
{
  // A download loads no page, so nothing else would bring its button back.
  const DOWNLOAD_TAKES = 2000;
  const LONGEST_WAIT = 45_000;
  // A press this soon after the last one, or after its answer appeared, was not meant for the answer.
  const DOUBLE_PRESS = 700;
  const TIME_TO_SEE = 400;
  const DOUBLE_CLICK = 1500;
  const SENDS_WITHOUT_A_FORM = "button[hx-post], a[href*='.txt'], a[href*='.csv'], a[href*='.zip']";
  const KEY = "last press";

  let last = JSON.parse(sessionStorage.getItem(KEY) ?? "{}");
  let byPointer = false;

  function remember(press) {
    last = press;
    sessionStorage.setItem(KEY, JSON.stringify(press));
  }

  const forgetLastPress = () => remember({});

  const noteThatTheListMoved = () => remember({ worked: true, isInList: true, at: 0, shownAt: Date.now() });

  const hasEnded = (xhr) => xhr.getResponseHeader("HX-Redirect")?.includes("ended=");
  const leavesPage = (xhr) => xhr.getResponseHeader("HX-Redirect") || xhr.getResponseHeader("HX-Refresh");

  // Returns how to enable them again.
  function disableButtons(form) {
    const buttons = [...form.elements].filter((each) => each.type === "submit" && !each.disabled);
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

  // This page is the last press's answer only if that press began its loading.
  const isAnswer = (last.answeredAt ?? last.at) > performance.timeOrigin - TIME_TO_SEE;
  remember(isAnswer ? { ...last, shownAt: Date.now() } : {});

  document.addEventListener("input", forgetLastPress, true);
  const isSecondClick = ({ detail }) => detail > 1 && Date.now() - last.at < DOUBLE_CLICK;
  // It would take the focus from the next cheque's box.
  document.addEventListener("mousedown", (event) => isSecondClick(event) && event.preventDefault(), true);
  document.addEventListener("click", (event) => {
    byPointer = event.detail > 0;
    if (isSecondClick(event)) drop(event);
    else if (event.target.closest(SENDS_WITHOUT_A_FORM)) remember({ at: Date.now() });
  }, true);

  document.addEventListener("submit", (event) => {
    const { target: form, submitter } = event;
    const isInList = form.closest(".items") !== null;
    const press = { action: form.getAttribute("action"), button: submitter?.value, isInList, at: Date.now() };
    const isSameButton = press.action === last.action && (!byPointer || press.button === last.button);
    // An open item that is settled leaves its list, and the next one slides under the pointer.
    const isSame = isSameButton || (byPointer && isInList && last.isInList);
    const isTooSoon = press.at < Math.max(last.at + DOUBLE_PRESS, (last.shownAt ?? Infinity) + TIME_TO_SEE);
    if (last.worked && isSame && isTooSoon) drop(event);
    else if (!form.matches(".htmx-request")) remember(press);
  }, true);

  document.addEventListener("htmx:beforeOnLoad", ({ target, detail: { xhr } }) => {
    if (target.getAttribute("action") !== last.action || last.answeredAt) return;
    remember({ ...last, worked: xhr.status < 400 && !hasEnded(xhr), answeredAt: Date.now(), shownAt: leavesPage(xhr) ? null : Date.now() });
  });

  document.addEventListener("htmx:beforeSend", ({ target, detail: { xhr } }) => {
    if (!target.matches("form, button") || target.matches("[data-answers-as-you-type]")) return;
    const enable = disableButtons(target.closest("form"));
    xhr.addEventListener("loadend", () => setTimeout(enable, leavesPage(xhr) ? LONGEST_WAIT : 0));
  });

  addEventListener("submit", ({ target: form, defaultPrevented }) => {
    if (defaultPrevented || form.getAttribute("method") !== "post") return;
    const wait = form.matches("[data-downloads], #changelist-form") ? DOWNLOAD_TAKES : LONGEST_WAIT;
    // A moment later, because a disabled button's own value is not sent.
    setTimeout(() => setTimeout(disableButtons(form), wait));
    if (wait === DOWNLOAD_TAKES) setTimeout(() => document.body.dispatchEvent(new Event("changed")), wait / 2);
  });

  // A page that Back brings out of the browser's memory is out of date, and its button is disabled.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

  // Reloading a page that answered a form must not send the form again.
  history.replaceState(history.state, "", location.href);

  window.presses = { DOUBLE_PRESS, LONGEST_WAIT, forgetLastPress, hasEnded, noteThatTheListMoved };
}
