// This script keeps the list of files to upload. Each item of the list is a form of its own, with a
// file or the pasted text, and the items are sent one after the other.
import { forget, keep, recall } from "./drafts.js";

const { hasEnded } = window.presses;

const byId = (id) => document.getElementById(id);
const form = byId("upload");
const list = byId("upload-list");
const template = byId("upload-item");
const DETAILS = ["scanner", "counted"];
const NOT_SENT = "files not sent";

const items = () => [...list.children];
const fileOf = (item) => item.elements.files.files[0];
const subjectOf = (item) => item.dataset.upload;
const resultOf = (item) => item.querySelector(".result");

// A refused file stays behind, unless it is given a reason to be taken.
function isDue(item) {
  const isAnswered = item.querySelector("[data-taken], [data-refused]") !== null;
  const hasReason = Boolean(item.elements.reason?.value.trim());
  return !isAnswered || hasReason;
}

function showRefusal(place, sentence) {
  const note = document.createElement("p");
  note.className = "note error";
  note.role = "alert";
  note.textContent = sentence;
  note.dataset.refused = "";
  place.replaceChildren(note);
  return note;
}

// The main form's own fields for the details are for the first file to come. They are taken out of
// the page while any item shows such fields itself.
const ownFields = form?.querySelector(".pair");
const ownField = (name) => ownFields.querySelector(`[name=${name}]`);

function placeOwnFields() {
  if (items().some((item) => item.querySelector(".pair"))) {
    ownFields.remove();
  } else if (!ownFields.isConnected) {
    byId("results").before(ownFields);
  }
}

function setFile(item, file) {
  const chosen = new DataTransfer();
  chosen.items.add(file);
  item.elements.files.files = chosen.files;
  resultOf(item).replaceChildren();
}

// Fills in the scanner that the file's name points to. The server gives the file that scanner in
// any case, so a late or lost answer does no harm.
async function showScannerInName(item) {
  const box = item.elements.scanner;
  const query = new URLSearchParams({ file: fileOf(item).name });
  const url = `${template.dataset.scannerUrl}?${query}`;
  const answer = await fetch(url, { redirect: "error" }).catch(() => null);
  const scanner = answer?.ok ? await answer.text() : "";
  if (box !== document.activeElement && !box.value) box.value = scanner;
}

// Returns the subject for a new item's draft. It is numbered, because two branches may send files of
// one name and size, and each has details of its own.
function unusedSubject(name, file) {
  const numbered = (number) => `upload ${number} of ${name}, ${file?.size}, ${file?.lastModified}`;
  const isInUse = (subject) => items().some((item) => subjectOf(item) === subject && item.elements.scanner);
  let number = 0;
  while (isInUse(numbered(number))) number += 1;
  return numbered(number);
}

function fillInDetails(item) {
  const draft = recall(subjectOf(item)) ?? {};
  for (const name of DETAILS) {
    const drafted = draft[name] ?? "";
    item.elements[name].value = ownField(name).value || drafted;
  }
  ownField("counted").value = ""; // The next file may have the same scanner, but has its own count.
}

function addItem(name, file) {
  const item = template.content.firstElementChild.cloneNode(true);
  item.ariaLabel = name;
  item.querySelector(".name").textContent = name;
  if (file) setFile(item, file);
  item.dataset.upload = unusedSubject(name, file);
  fillInDetails(item);
  if (file && !item.elements.scanner.value) showScannerInName(item);
  list.append(item);
  htmx.process(item);
  byId("results").replaceChildren();
  placeOwnFields();
  return item;
}

function removeItem(item) {
  item.remove();
  placeOwnFields();
}

function addFile(file, isFolder) {
  // A file that changed after it was chosen goes back into its old item, which has its details.
  const changed = items().find((item) => fileOf(item)?.name === file.name && item.querySelector("[data-changed]"));
  if (changed) {
    setFile(changed, file);
    return;
  }
  const item = addItem(file.name, file);
  if (isFolder) showRefusal(resultOf(item), template.dataset.folder);
}

function listChosenFiles() {
  for (const file of [...form.elements.files.files]) addFile(file);
  form.elements.files.value = "";
}

// Pasted text is in the list only while it can be seen.
function listPastedText() {
  const box = form.elements.text;
  const text = box.value;
  const isToBeListed = box.closest("details").open && text.trim() !== "";
  const listed = items().find((item) => !fileOf(item) && !item.querySelector("[data-taken]"));
  if (!isToBeListed) {
    if (listed) removeItem(listed);
    return;
  }
  const item = listed ?? addItem(template.dataset.pasted);
  if (item.elements.text.value !== text) resultOf(item).replaceChildren();
  item.elements.text.value = text;
}

function markAsChanged(item) {
  const note = showRefusal(resultOf(item), template.dataset.changed);
  note.dataset.changed = "";
}

// A file that was changed or moved after it was chosen cannot be read, and is marked as such.
async function canBeRead(item) {
  try {
    await fileOf(item)?.slice(0, 1).arrayBuffer();
    return true;
  } catch {
    markAsChanged(item);
    return false;
  }
}

function showProgress(bar, caption, { loaded, total }) {
  bar.value = loaded / total;
  if (loaded < total) {
    const percent = `${Math.floor(100 * bar.value)} %`;
    caption.textContent = template.dataset.uploading.replace("{percent}", percent);
  } else {
    caption.textContent = template.dataset.reading;
  }
}

// Sends one item, and resolves to its request once that has ended in any way.
function send(item) {
  const [bar, caption] = item.querySelector(".while-busy").children;
  return new Promise((resolve) => {
    item.addEventListener("htmx:beforeSend", ({ detail: { xhr } }) => {
      const ticker = setInterval(() => htmx.trigger(byId("importing"), "tick"), 1000);
      xhr.upload.addEventListener("progress", (event) => showProgress(bar, caption, event));
      xhr.addEventListener("loadend", () => {
        clearInterval(ticker);
        byId("importing").replaceChildren();
        resolve(xhr);
      });
    }, { once: true });
    item.dataset.sent = "";
    htmx.trigger(item, "send");
  });
}

function finish(item) {
  // Each later item says that it has seen the new batch. If it has the same file, the server then
  // takes it for a copy, and not for a second press.
  const batchId = item.querySelector("[data-taken]").dataset.taken;
  for (const later of [template.content, ...list.querySelectorAll("form:not([data-sent])")]) {
    const newest = later.querySelector("[name=newest_batch]");
    newest.value = Math.max(newest.value, batchId);
  }
  forget(subjectOf(item));
  item.querySelector(".pair").remove();
  item.querySelector(".remove").textContent = template.dataset.hide;
  if (!fileOf(item)) form.elements.text.value = "";
  placeOwnFields();
}

// A file cannot be kept while the person signs in again, but its name and details can.
function keepForReturn(item) {
  keep(form.getAttribute("action"), { ...recall(subjectOf(item)), text: form.elements.text.value });
  const dueWithAFile = items().filter(isDue).filter(fileOf);
  keep(NOT_SENT, dueWithAFile.map((due) => fileOf(due).name));
}

function showFilesNotSent() {
  const names = recall(NOT_SENT) ?? [];
  if (names.length) {
    // The names come from a function, because `replace` would give a "$" in a string a meaning.
    const sentence = template.dataset.notSent.replace("{files}", () => names.join(" · "));
    showRefusal(byId("results"), sentence);
  }
  forget(NOT_SENT);
}

let isSending = false;

function setSending(value) {
  isSending = value;
  byId("send").ariaDisabled = value;
}

async function sendAll() {
  if (isSending) return;
  const due = items().filter(isDue);
  if (!due.every((item) => item.reportValidity())) return;
  if (!items().length) showRefusal(byId("results"), template.dataset.nothing);
  setSending(true);
  for (const item of due) {
    if (!item.isConnected) continue;
    if (!(await canBeRead(item))) continue;
    const xhr = await send(item);
    const linkToBatch = item.querySelector("[data-taken] a");
    if (linkToBatch) finish(item);
    // Firefox sends a file that has grown in a form that is cut short, which the server refuses.
    if (xhr.status === 400 && fileOf(item)) markAsChanged(item);
    if (hasEnded(xhr)) {
      keepForReturn(item);
      return;
    }
    // A single file leads on to its batch. Only now is it known that no other was dropped meanwhile.
    if (linkToBatch && items().length === 1) {
      forget(form.getAttribute("action"));
      location.assign(linkToBatch.href);
      return;
    }
    if (xhr.status === 0) break; // The server did not answer.
  }
  setSending(false);
}

function keepDetails(item) {
  if (!item.elements.scanner) return;
  const details = DETAILS.map((name) => [name, item.elements[name].value]);
  keep(subjectOf(item), Object.fromEntries(details));
}

function listenForDrops() {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    form.classList.add("dragging");
  });
  document.addEventListener("dragleave", () => form.classList.remove("dragging"));
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    form.classList.remove("dragging");
    for (const dropped of [...event.dataTransfer.items]) {
      if (dropped.kind === "file") addFile(dropped.getAsFile(), dropped.webkitGetAsEntry()?.isDirectory);
    }
    byId("send").focus();
  });
}

if (form) {
  showFilesNotSent();

  // On a slow line, a file can be chosen before this script arrives.
  listChosenFiles();
  form.elements.files.addEventListener("change", listChosenFiles);
  form.elements.text.addEventListener("input", listPastedText);
  form.querySelector("details").addEventListener("toggle", listPastedText);
  listenForDrops();

  byId("uploads").addEventListener("submit", (event) => {
    event.preventDefault();
    event.stopPropagation();
    listPastedText();
    sendAll();
  }, true);
  list.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("input") && !event.isComposing) sendAll();
  });
  list.addEventListener("input", ({ target }) => keepDetails(target.form));
  list.addEventListener("htmx:configRequest", ({ target }) => keepDetails(target));
  list.addEventListener("click", ({ target }) => {
    if (!target.matches(".remove")) return;
    const item = target.form;
    if (item.matches(".htmx-request")) return;
    if (!fileOf(item)) form.elements.text.value = "";
    forget(subjectOf(item));
    removeItem(item);
    byId("send").focus();
  });
}
