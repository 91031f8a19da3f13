"use strict";
const filter = document.getElementById("filter");
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const alphabet = new Intl.Collator("en", { numeric: true });

// A group's cell has its place in time, and a figure is the number that it starts with.
function key(cell) {
  if (cell.dataset.key) return Number(cell.dataset.key);
  return cell.dir ? cell.textContent : parseFloat(cell.textContent.replace(/[,<>]/g, "")) || 0;
}

for (const table of document.querySelectorAll(".listing")) {
  const rows = [...table.tBodies[0].rows];
  const names = (row) => [...row.querySelectorAll("th, .words")].map((cell) => cell.textContent).join(" ");
  const more = Object.assign(document.createElement("p"), { className: "more aside" });
  const button = Object.assign(document.createElement("button"), { textContent: "Show all" });
  let limit = rows.filter((row) => !row.hidden).length;

  const show = () => {
    const wanted = folded(filter.value).split(/\s+/).filter(Boolean);
    let found = 0;
    for (const row of rows) {
      const matches = wanted.every((word) => (row.names ??= folded(names(row))).includes(word));
      row.hidden = !matches || ++found > limit;
    }
    const shown = Math.min(found, limit);
    more.textContent = shown < rows.length ? `${shown.toLocaleString("en")} of ${rows.length.toLocaleString("en")} rows are shown. ` : "";
    if (found > limit) more.append(button);
  };

  for (const heading of table.tHead.rows[0].cells) {
    const sorter = document.createElement("button");
    sorter.append(...heading.childNodes);
    heading.append(sorter);
    sorter.addEventListener("click", () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      for (const row of rows) row.key = key(row.cells[heading.cellIndex]);
      rows.sort((a, b) => sign * (typeof a.key === "number" ? a.key - b.key : alphabet.compare(a.key, b.key)));
      table.tBodies[0].replaceChildren(...rows);
      show();
    });
  }
  button.addEventListener("click", () => {
    limit = Infinity;
    show();
  });
  filter.addEventListener("input", show);
  table.after(more);
  show();
}
document.querySelector(".controls").hidden = false;
