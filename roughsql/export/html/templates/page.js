"use strict";

function sortBy(button) {
  const heading = button.closest("th");
  const table = heading.closest("table");
  const reversed = { ascending: "descending", descending: "ascending" };
  const order = reversed[heading.getAttribute("aria-sort")] ?? button.dataset.first;
  for (const each of table.querySelectorAll("[aria-sort]")) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order);
  const value = (row, column) => Number(row.cells[column].dataset.value);
  const sign = order === "ascending" ? 1 : -1;
  const column = heading.cellIndex;
  const rows = [...table.tBodies[0].rows].sort(
    (a, b) => sign * (value(a, column) - value(b, column)) || value(a, 0) - value(b, 0),
  );
  table.tBodies[0].append(...rows);
}

async function copy(button) {
  const details = button.parentElement.querySelector("details");
  const code = details.querySelector("code");
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    // A page that is served over plain HTTP has no clipboard.
    details.open = true;
    getSelection().selectAllChildren(code);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("th button")) sortBy(target);
  if (target.matches("button.copy")) copy(target);
  if (target.matches("button.unfold")) target.remove();
});

// A long table starts folded, so that what follows it can be found.
const long = document.querySelector("table.rules.many");
if (long) {
  const textContent = `Show all ${long.tBodies[0].rows.length}`;
  long.after(Object.assign(document.createElement("button"), { className: "unfold", textContent }));
}
