// Sorting and searching. The page is complete without them.
"use strict";

/**
 * What a cell sorts by: its exact figure, or else its text.
 * @param {HTMLTableCellElement} cell
 * @returns {number | string}
 */
function keyOf(cell) {
  const figure = cell.dataset.v;
  return figure === undefined ? (cell.textContent || "").trim().toLowerCase() : Number(figure);
}

/**
 * Makes a table's headings sort it, and its section's search box, if any, filter it.
 * @param {HTMLTableElement} table
 */
function enliven(table) {
  const body = table.tBodies[0];
  const rows = Array.from(body.rows);
  const headings = Array.from(table.querySelectorAll("th"));
  const section = table.closest("section") || table;
  const box = section.querySelector(".search");
  const search = box && box.querySelector("input");
  const tally = section.querySelector("output");

  function show() {
    const words = (search ? search.value : "").toLowerCase().split(" ").filter(Boolean);
    const found = rows.filter((row) => {
      const name = row.cells[0].title.toLowerCase();
      return words.every((word) => name.includes(word));
    });
    body.replaceChildren(...found);
    table.classList.toggle("searched", words.length > 0);
    if (tally) tally.value = words.length ? `${found.length} of ${rows.length}` : "";
  }

  /**
   * Text goes up first and figures down; a second click turns that round.
   * @param {HTMLTableCellElement} heading
   */
  function sortBy(heading) {
    const before = heading.getAttribute("aria-sort");
    const ascending = before ? before === "descending" : heading.classList.contains("text");
    rows.sort((a, b) => {
      const left = keyOf(a.cells[heading.cellIndex]);
      const right = keyOf(b.cells[heading.cellIndex]);
      return (Number(left > right) - Number(left < right)) * (ascending ? 1 : -1);
    });
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    show();
  }

  for (const heading of rows.length > 1 ? headings : []) {
    const button = document.createElement("button");
    button.textContent = (heading.textContent || "").trim();
    button.addEventListener("click", () => sortBy(heading));
    heading.replaceChildren(button);
  }
  if (box && search) {
    search.addEventListener("input", show);
    box.removeAttribute("hidden");
  }
}

document.querySelectorAll("table").forEach(enliven);
