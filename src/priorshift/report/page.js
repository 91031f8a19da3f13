"use strict";
const filter = document.getElementById("filter");
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const words = (text) => folded(text).split(/[\s,]+/).filter(Boolean);
const alphabet = new Intl.Collator("en", { numeric: true });
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

// A cell may state its place. Otherwise a figure is the number that it starts with.
function key(cell) {
  if (cell.dataset.key) return Number(cell.dataset.key);
  return cell.dir ? cell.textContent : parseFloat(cell.textContent.replace(/[,<>]/g, "")) || 0;
}

// 3 if one of the row's names is what was typed, 2 if it has each whole word, 1 if it has each within a word, else 0.
function fit(row, wanted) {
  row.names ??= [...row.querySelectorAll("th, .words")].map((cell) => words(cell.textContent));
  const own = row.names.flat();
  if (!wanted.length || row.names.some((name) => name.join(" ") === wanted.join(" "))) return 3;
  if (wanted.every((word) => own.includes(word))) return 2;
  return Number(wanted.every((word) => own.some((name) => name.includes(word))));
}

function enliven(table) {
  const body = table.tBodies[0];
  const headings = [...table.tHead.rows[0].cells];
  const overall = [...body.querySelectorAll(".overall")];
  const rows = [...body.querySelectorAll("tr:not(.overall)")];
  let limit = rows.filter((row) => !row.hidden).length;
  const count = make("span");
  const showAll = make("button", { textContent: "Show all" });
  const byMove = make("button", { textContent: "Largest move first" });

  function show() {
    const wanted = words(filter.value);
    for (const row of rows) row.fit = fit(row, wanted);
    const matches = rows.filter((row) => row.fit).length;
    const candidates = matches || rows.length; // a name from another table does not empty this one
    const shown = Math.min(candidates, limit);
    const ordered = [...rows].sort((a, b) => b.fit - a.fit);
    ordered.forEach((row, place) => (row.hidden = place >= shown));
    body.replaceChildren(...overall, ...ordered);

    const number = (value) => value.toLocaleString("en");
    const found = matches ? `${number(matches)} ${matches === 1 ? "row matches" : "rows match"}. ` : "No row of this table matches, so it is not filtered. ";
    const cut = `The first ${number(shown)} of ${number(candidates)} are shown. `;
    count.textContent = (wanted.length ? found : "") + (shown < candidates ? cut : "");
    showAll.hidden = shown === candidates;
  }

  function sort(keyOf, sign) {
    for (const heading of headings) heading.ariaSort = null;
    for (const row of rows) row.key = keyOf(row);
    rows.sort((a, b) => sign * (typeof a.key === "number" ? a.key - b.key : alphabet.compare(a.key, b.key)));
    show();
  }

  for (const heading of headings) {
    const sorter = make("button");
    sorter.append(...heading.childNodes);
    heading.append(sorter);
    sorter.addEventListener("click", () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      sort((row) => key(row.cells[heading.cellIndex]), sign);
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
    });
  }
  byMove.hidden = !rows[0].dataset.rank;
  byMove.addEventListener("click", () => sort((row) => Number(row.dataset.rank), 1));
  showAll.addEventListener("click", () => {
    limit = Infinity;
    show();
  });
  filter.addEventListener("input", show);
  const status = make("p", { className: "status aside" });
  status.append(byMove, count, showAll);
  table.before(status);
  show();
}

// The filter is kept in the browser's history, so that it is still there after Back or a reload.
const remember = () => history.replaceState({ filter: filter.value }, "");
filter.value = history.state?.filter ?? "";
filter.addEventListener("input", remember);
document.querySelector('a[href="#filter"]').addEventListener("click", (event) => {
  event.preventDefault();
  filter.scrollIntoView();
  filter.focus();
});
document.querySelectorAll(".listing").forEach(enliven);
for (const controls of document.querySelectorAll(".controls")) controls.hidden = false;
