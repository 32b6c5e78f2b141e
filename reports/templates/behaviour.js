// Sorts the table by a column. Cells without a figure stay last in both directions.
const headings = [...document.querySelectorAll("#results th")];
headings.forEach((heading, column) => heading.addEventListener("click", () => {
  const ascending = heading.getAttribute("aria-sort") !== "ascending";
  headings.forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const body = document.querySelector("#results tbody");
  body.append(...[...body.rows].sort((first, second) => {
    const a = first.cells[column], b = second.cells[column];
    if (a.dataset.key === "" || b.dataset.key === "") return (a.dataset.key === "") - (b.dataset.key === "");
    const order = "key" in a.dataset ? a.dataset.key - b.dataset.key : a.textContent.localeCompare(b.textContent);
    return ascending ? order : -order;
  }));
}));

// A link to a benchmark opens its section.
function openTarget() {
  const section = document.getElementById(location.hash.slice(1));
  if (section) section.open = true;
}
addEventListener("hashchange", openTarget);
openTarget();
