export const byId = (id) => document.getElementById(id);

export function parsed(html) {
  const holder = document.createElement("template");
  holder.innerHTML = html;
  return holder.content;
}

// Of a cheque's form. Any other page of the stage has neither.
export const idOf = (page) => page?.elements?.entry.value;
export const positionOf = (page) => Number(page.dataset.position);
