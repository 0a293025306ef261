// Makes tables sortable and searchable.
/* global part */
/* exported setUpTable */

const FIRST_ROWS = 12;

/**
 * Empty cells stay last in either direction.
 * @param {HTMLTableCellElement} a
 * @param {HTMLTableCellElement} b
 * @param {number} direction 1 or -1
 */
function compareCells(a, b, direction) {
  if (!a.textContent || !b.textContent) return Number(!a.textContent) - Number(!b.textContent);
  const [first, second] = [a.dataset.value, b.dataset.value];
  if (first && second) return direction * (Number(first) - Number(second));
  return direction * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
}

/** @param {Element} box */
function setUpTable(box) {
  const body = part(box, "tbody");
  const rows = [...body.querySelectorAll("tr")];
  const headers = [...box.querySelectorAll("th")];
  const filter = document.createElement("input");
  Object.assign(filter, { type: "search", placeholder: "Filter rows" });
  const more = Object.assign(document.createElement("button"), { className: "more" });
  let expanded = false;

  const refresh = () => {
    const wanted = filter.value.toLowerCase();
    /** @param {Element} cell */
    const matches = (cell) => String(cell.textContent).toLowerCase().includes(wanted);
    const matching = rows.filter((row) => [...row.cells].some(matches));
    body.replaceChildren(...(expanded ? matching : matching.slice(0, FIRST_ROWS)));
    more.hidden = matching.length <= FIRST_ROWS;
    more.textContent = expanded ? "Show fewer" : `Show all ${matching.length} rows`;
  };
  headers.forEach((header, column) => {
    header.addEventListener("click", () => {
      const current = header.getAttribute("aria-sort");
      const descending = current ? current === "ascending" : header.classList.contains("number");
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", descending ? "descending" : "ascending");
      rows.sort((a, b) => compareCells(a.cells[column], b.cells[column], descending ? -1 : 1));
      refresh();
    });
  });
  if (rows.length <= FIRST_ROWS) return;
  filter.setAttribute("aria-label", filter.placeholder);
  filter.addEventListener("input", refresh);
  more.addEventListener("click", () => {
    expanded = !expanded;
    refresh();
  });
  box.classList.add("ready");
  box.prepend(filter);
  box.append(more);
  refresh();
}
