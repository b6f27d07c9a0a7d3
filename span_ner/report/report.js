"use strict";
// Filters and pages the rows. Only one page is in the DOM, however large the test set.
const PAGE_SIZE = 50;
const byId = (id) => document.getElementById(id);
const rows = JSON.parse(byId("data").textContent).flatMap((source) =>
  source.rows.map((row) => ({
    ...row,
    source,
    searchText: `${source.name}\n${row.text}`.toLowerCase(),
  })),
);
let matches = rows;
let pair = null; // [gold label, predicted label], from a cell of the confusion table

function filtersEntities() {
  return byId("label").value !== "" || byId("verdict").value !== "";
}

// One entity has to satisfy both the label and the class.
function entityTest() {
  const label = byId("label").value;
  const verdict = byId("verdict").value;
  return ([itsLabel, itsVerdict]) =>
    (!label || label === itsLabel) &&
    (!verdict || verdict === itsVerdict || (verdict === "wrong" && itsVerdict !== "correct"));
}

function applyFilters() {
  const query = byId("search").value.trim().toLowerCase();
  matches = rows.filter((row) => row.searchText.includes(query));
  if (filtersEntities()) {
    const isChosen = entityTest();
    matches = matches.filter((row) => row.verdicts.some(isChosen));
  }
  if (pair) {
    const isPair = ([gold, predicted]) => gold === pair[0] && predicted === pair[1];
    matches = matches.filter((row) => row.pairs.some(isPair));
  }
  showPage(1);
}

function showPage(wanted) {
  const pages = Math.max(1, Math.ceil(matches.length / PAGE_SIZE));
  const page = Math.min(pages, Math.max(1, Math.floor(wanted) || 1));
  drawRows(matches.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE));
  byId("page").value = page;
  byId("page").max = pages;
  byId("pages").textContent = `of ${pages}`;
  byId("previous").disabled = page === 1;
  byId("next").disabled = page === pages;
  byId("status").textContent =
    `${matches.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")} sentences` +
    (pair ? `, where gold is ${pair[0]} and predicted is ${pair[1]}` : "");
  if (byId("documents").getBoundingClientRect().top < 0) byId("documents").scrollIntoView();
}

function drawRows(shown) {
  byId("rows").replaceChildren();
  shown.forEach((row, index) => {
    if (row.source !== shown[index - 1]?.source) {
      byId("rows").appendChild(document.createElement("h3")).textContent = row.source.name;
    }
    const element = byId("rows").appendChild(document.createElement("div"));
    element.className = "row";
    element.innerHTML = row.gold + row.predicted; // escaped by drawing.py
  });
  if (!filtersEntities()) return;
  const isChosen = entityTest();
  for (const entity of byId("rows").querySelectorAll(".ner-entity")) {
    entity.classList.toggle("chosen", isChosen([entity.dataset.label, entity.dataset.verdict]));
  }
}

function setFilters({ label = "", verdict = "", gold, predicted }) {
  byId("label").value = label;
  byId("verdict").value = verdict;
  byId("search").value = "";
  pair = gold === undefined ? null : [gold, predicted];
  applyFilters();
}

for (const button of document.querySelectorAll("table button")) {
  button.addEventListener("click", () => {
    setFilters(button.dataset);
    byId("documents").scrollIntoView();
  });
}
for (const id of ["label", "verdict"]) {
  byId(id).addEventListener("change", () => {
    pair = null;
    applyFilters();
  });
}
byId("search").addEventListener("input", applyFilters);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => setFilters({}));
byId("page").addEventListener("change", () => showPage(byId("page").valueAsNumber));
byId("previous").addEventListener("click", () => showPage(byId("page").valueAsNumber - 1));
byId("next").addEventListener("click", () => showPage(byId("page").valueAsNumber + 1));
applyFilters();
