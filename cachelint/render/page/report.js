const figureIn = (cell) => {
  const figure = parseFloat(cell.textContent.replace(/[,$<>]/g, ""));
  return Number.isNaN(figure) ? -1 : figure;
};
const byName = new Intl.Collator("en", { numeric: true }).compare;

for (const header of document.querySelectorAll("th")) {
  header.addEventListener("click", () => {
    const isText = header.classList.contains("text");
    const before = header.getAttribute("aria-sort");
    const ascending = before ? before === "descending" : isText;
    for (const other of header.parentNode.children) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const body = header.closest("table").tBodies[0];
    const rows = [...body.rows].sort((first, second) => {
      const [one, other] = [first, second].map((row) => row.cells[header.cellIndex]);
      const order = isText ? 0 : figureIn(one) - figureIn(other);
      return (order || byName(one.textContent, other.textContent)) * (ascending ? 1 : -1);
    });
    body.append(...rows);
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
