// A button prints its own page. A link that is marked `data-prints` prints the sheet that it leads
// to, and the person stays where they are.

document.querySelector("[data-print]")?.addEventListener("click", () => print());

async function fetchSheet(url) {
  const response = await fetch(url);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return page.querySelector(".sheet");
}

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-prints]");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const sheet = await fetchSheet(link.href).catch(() => null);
  if (!sheet) {
    // The link is followed after all, so that its page can say what is wrong.
    location.assign(link.href);
    return;
  }
  document.querySelector(".printing")?.remove();
  sheet.classList.add("printing");
  document.body.append(sheet);
  addEventListener("afterprint", () => sheet.remove(), { once: true });
  document.querySelector("main [autofocus]")?.focus();
  print();
});
