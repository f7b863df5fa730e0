export const byId = (id) => document.getElementById(id);

export function parsed(html) {
  const holder = document.createElement("template");
  holder.innerHTML = html;
  return holder.content;
}

// Only a cheque's form has an id and a position. The stage's other pages have neither.
export const idOf = (page) => page?.elements?.entry.value;
export const positionOf = (page) => Number(page.dataset.position);
