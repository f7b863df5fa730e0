// Dropping files anywhere on the page, and the progress of an upload.
const form = document.getElementById("upload");

if (form) {
  const chooser = form.elements.files;
  const bar = form.querySelector("#sending progress");
  const caption = form.querySelector("#sending small");
  const importing = document.getElementById("importing");
  let ticker;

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
    chooser.files = event.dataTransfer.files;
    form.querySelector("button.primary").focus();
  });

  form.addEventListener("htmx:beforeSend", ({ target, detail: { xhr } }) => {
    if (target !== form) return;
    importing.textContent = "";
    xhr.upload.addEventListener("progress", ({ loaded, total }) => {
      bar.value = loaded / total;
      const { uploading, reading } = caption.dataset;
      const percent = `${Math.floor(100 * bar.value)} %`;
      caption.textContent = loaded < total ? uploading.replace("{percent}", percent) : reading;
    });
    ticker = setInterval(() => htmx.trigger(importing, "tick"), 1000);
  });
  form.addEventListener("htmx:afterRequest", ({ target, detail }) => {
    if (target !== form) return;
    clearInterval(ticker);
    // Only the refused files stay chosen, so that sending again cannot repeat the others.
    const taken = [...form.querySelectorAll("[data-taken]")].map((note) => Number(note.dataset.taken));
    if (!taken.length || detail.xhr.status !== 200) return;
    const refused = new DataTransfer();
    [...chooser.files].forEach((file, at) => taken.includes(at) || refused.items.add(file));
    if (taken.includes(chooser.files.length)) form.elements.text.value = "";
    chooser.files = refused.files;
  });
}
