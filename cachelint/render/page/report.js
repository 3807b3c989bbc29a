const byName = new Intl.Collator("en", { numeric: true }).compare;

function compareCells(one, other) {
  const hasValues = "value" in one.dataset && "value" in other.dataset;
  return hasValues
    ? one.dataset.value - other.dataset.value
    : byName(one.textContent, other.textContent);
}

for (const header of document.querySelectorAll("th")) {
  header.addEventListener("click", () => {
    const before = header.getAttribute("aria-sort");
    const ascending = before ? before === "descending" : header.classList.contains("text");
    for (const other of header.parentNode.children) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const body = header.closest("table").tBodies[0];
    const cellOf = (row) => row.cells[header.cellIndex];
    const rows = [...body.rows].sort(
      (first, second) => compareCells(cellOf(first), cellOf(second)) * (ascending ? 1 : -1),
    );
    for (const row of rows) body.append(row);
  });
}

for (const filter of document.querySelectorAll(".filter")) {
  filter.hidden = false;
  filter.addEventListener("input", (event) => {
    const wanted = event.target.value.trim().toLowerCase();
    const rows = [...filter.parentNode.querySelectorAll("tbody tr")];
    for (const row of rows) {
      row.hidden = ![...row.cells].some((cell) => cell.textContent.toLowerCase().includes(wanted));
    }
    const shown = rows.filter((row) => !row.hidden).length;
    filter.querySelector("output").value =
      `${shown.toLocaleString("en")} of ${rows.length.toLocaleString("en")} rows`;
  });
}

for (const button of document.querySelectorAll(".copy")) {
  const label = button.textContent;
  button.hidden = false;
  button.addEventListener("click", async () => {
    const text = button.previousElementSibling;
    getSelection().selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(text.textContent);
      button.textContent = "Copied";
    } catch {
      // A page that is served without HTTPS has no clipboard.
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = label), 2000);
  });
}

// Paper cannot be unfolded.
let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  for (const details of folded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of folded) details.open = false;
});
