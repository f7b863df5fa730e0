// The list of files to upload. Each is a form of its own, and they are sent one after the other.
import { keep, recall } from "./drafts.js";

const { hasEnded } = window.presses;

const byId = (id) => document.getElementById(id);
const [form, list, template] = ["upload", "upload-list", "upload-item"].map(byId);
const DETAILS = ["scanner", "counted"];

const items = () => [...list.children];
const fileOf = (item) => item.elements.files.files[0];
const subjectOf = (item) => item.dataset.upload;
// A refused file stays behind, unless it is given a reason to be taken.
const isDue = (item) => !item.querySelector("[data-taken], [data-refused]") || item.elements.reason?.value.trim();

function refuse(place, sentence) {
  const note = Object.assign(document.createElement("p"), { className: "note error", role: "alert", textContent: sentence });
  note.dataset.refused = "";
  place.replaceChildren(note);
  return note;
}

// The form's own two fields are for the first file to come, and step aside while any is waiting.
const pair = form?.querySelector(".pair");
const own = (name) => pair.querySelector(`[name=${name}]`);
function showOwnFields() {
  if (items().some((item) => item.querySelector(".pair"))) pair.remove();
  else if (!pair.isConnected) byId("results").before(pair);
}

function setFile(item, file) {
  const chosen = new DataTransfer();
  chosen.items.add(file);
  item.elements.files.files = chosen.files;
  item.querySelector(".result").replaceChildren();
}

// The server gives the file this scanner in any case, so a late or lost answer does no harm.
async function showScannerInName(item) {
  const box = item.elements.scanner;
  const query = new URLSearchParams({ file: fileOf(item).name });
  const answer = await fetch(`${template.dataset.scannerUrl}?${query}`, { redirect: "error" }).catch(() => null);
  const scanner = answer?.ok ? await answer.text() : "";
  if (box !== document.activeElement) box.value ||= scanner;
}

function add(name, file) {
  const item = template.content.firstElementChild.cloneNode(true);
  item.querySelector(".name").textContent = item.ariaLabel = name;
  if (file) setFile(item, file);
  // Two branches may send files of one name and size, and each has details of its own.
  const subject = (n) => `upload ${n} of ${name}, ${file?.size}, ${file?.lastModified}`;
  let n = 0;
  while (items().some((other) => subjectOf(other) === subject(n) && other.elements.scanner)) n++;
  item.dataset.upload = subject(n);
  const draft = recall(subjectOf(item)) ?? {};
  for (const name of DETAILS) item.elements[name].value = own(name).value || (draft[name] ?? "");
  own("counted").value = "";
  if (file && !item.elements.scanner.value) showScannerInName(item);
  list.append(item);
  htmx.process(item);
  byId("results").replaceChildren();
  showOwnFields();
  return item;
}

function remove(item) {
  item.remove();
  showOwnFields();
}

function addFile(file, isFolder) {
  const changed = items().find((item) => fileOf(item)?.name === file.name && item.querySelector("[data-changed]"));
  if (changed) return setFile(changed, file);
  const item = add(file.name, file);
  if (isFolder) refuse(item.querySelector(".result"), template.dataset.folder);
}

function listChosenFiles() {
  [...form.elements.files.files].forEach((file) => addFile(file));
  form.elements.files.value = "";
}

// Pasted text is in the list only while it can be seen.
function listPastedText() {
  const box = form.elements.text;
  const text = box.closest("details").open && box.value.trim() ? box.value : "";
  let item = items().find((item) => !fileOf(item) && !item.querySelector("[data-taken]"));
  if (!text) return item && remove(item);
  item ??= add(template.dataset.pasted);
  if (item.elements.text.value !== text) item.querySelector(".result").replaceChildren();
  item.elements.text.value = text;
}

function markAsChanged(item) {
  refuse(item.querySelector(".result"), template.dataset.changed).dataset.changed = "";
}

async function canBeRead(item) {
  try {
    await fileOf(item)?.slice(0, 1).arrayBuffer();
    return true;
  } catch {
    markAsChanged(item);
    return false;
  }
}

// Resolves to the request, once it has ended in any way.
function send(item) {
  const [bar, caption] = item.querySelector(".while-busy").children;
  return new Promise((resolve) => {
    item.addEventListener("htmx:beforeSend", ({ detail: { xhr } }) => {
      const ticker = setInterval(() => htmx.trigger(byId("importing"), "tick"), 1000);
      xhr.upload.addEventListener("progress", ({ loaded, total }) => {
        bar.value = loaded / total;
        const { uploading, reading } = template.dataset;
        caption.textContent = loaded < total ? uploading.replace("{percent}", `${Math.floor(100 * bar.value)} %`) : reading;
      });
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
  // The same file, if it waits too or is added again, is then no second press but a copy.
  const taken = item.querySelector("[data-taken]").dataset.taken;
  for (const later of [template.content, ...list.querySelectorAll("form:not([data-sent])")]) {
    const newest = later.querySelector("[name=newest_batch]");
    newest.value = Math.max(newest.value, taken);
  }
  keep(subjectOf(item));
  item.querySelector(".pair").remove();
  item.querySelector(".remove").textContent = template.dataset.hide;
  if (!fileOf(item)) form.elements.text.value = "";
  showOwnFields();
}

// A file cannot be kept while the person signs in again, but its name and details can.
function keepForReturn(item) {
  keep(form.getAttribute("action"), { ...recall(subjectOf(item)), text: form.elements.text.value });
  keep("files not sent", items().filter(isDue).map(fileOf).filter(Boolean).map((file) => file.name));
}

let isSending = false;
async function sendAll() {
  const due = items().filter(isDue);
  if (isSending || !due.every((item) => item.reportValidity())) return;
  if (!items().length) refuse(byId("results"), template.dataset.nothing);
  byId("send").ariaDisabled = isSending = true;
  for (const item of due) {
    if (!item.isConnected || !(await canBeRead(item))) continue;
    const xhr = await send(item);
    const taken = item.querySelector("[data-taken] a");
    if (taken) finish(item);
    // Firefox sends a file that has grown in a form that is cut short, which the server refuses.
    if (xhr.status === 400 && fileOf(item)) markAsChanged(item);
    if (hasEnded(xhr)) return keepForReturn(item);
    // Only now is it known that no other file was dropped meanwhile.
    if (taken && items().length === 1) {
      keep(form.getAttribute("action"));
      return location.assign(taken.href);
    }
    if (!xhr.status) break;
  }
  byId("send").ariaDisabled = isSending = false;
}

function keepDetails(item) {
  if (!item.elements.scanner) return;
  keep(subjectOf(item), Object.fromEntries(DETAILS.map((name) => [name, item.elements[name].value])));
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
    for (const dropped of [...event.dataTransfer.items].filter(({ kind }) => kind === "file")) {
      addFile(dropped.getAsFile(), dropped.webkitGetAsEntry()?.isDirectory);
    }
    byId("send").focus();
  });
}

if (form) {
  const notSent = recall("files not sent") ?? [];
  if (notSent.length) refuse(byId("results"), template.dataset.notSent.replace("{files}", () => notSent.join(" · ")));
  keep("files not sent");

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
    if (!target.matches(".remove") || target.form.matches(".htmx-request")) return;
    if (!fileOf(target.form)) form.elements.text.value = "";
    keep(subjectOf(target.form));
    remove(target.form);
    byId("send").focus();
  });
}
