"use strict";
// Filters and pages the rows. Only one page is in the DOM, however large the test set.
// The controls and the list are both drawn from `view`, which the browser's history keeps.
const PAGE_SIZE = 50;
const PAGERS = ["", "-below"]; // the ends of their controls' ids
// Characters that Unicode does not split into a letter and an accent.
const PLAIN_LETTERS = { Ø: "O", Ł: "L", Đ: "D", Ħ: "H", Æ: "AE", Œ: "OE", "’": "'" };
const SPACED_LETTER = String.raw`[[\p{L}\p{M}\p{N}]--[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{scx=Thai}\p{scx=Lao}\p{scx=Khmer}\p{scx=Myanmar}]]`;
const IDLE_SPACE = new RegExp(`(?<!${SPACED_LETTER}) | (?!${SPACED_LETTER})`, "gv");
// `gold` and `predicted` are the labels of a cell of the confusion table.
const EVERYTHING = { label: "", verdict: "", gold: "", predicted: "", search: "", page: 1 };

const byId = (id) => document.getElementById(id);
const chartButtons = document.querySelectorAll("table button");
const rows = JSON.parse(byId("data").textContent).flatMap((source) =>
  source.rows.map((row) => ({ ...row, source })),
);
let view = EVERYTHING;
let isTyping = false; // whether the last change was a key in the search box

// What search compares: a text without its case and accents. Only a space between two words counts,
// so that "Smith 's" in columns is found as "Smith's". Chinese, Japanese and Thai need none.
function folded(text) {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .toUpperCase()
    .replace(/(?=\p{M})\p{Diacritic}|\p{Cf}/gu, "")
    .replace(/[ØŁĐĦÆŒ’]/g, (letter) => PLAIN_LETTERS[letter])
    .replace(/\s+/g, " ")
    .replace(IDLE_SPACE, "");
}

// One entity has to satisfy both the label and the class.
function isChosen([label, verdict]) {
  const isAnyError = view.verdict === "wrong" && verdict !== "correct";
  return (
    (!view.label || view.label === label) &&
    (!view.verdict || view.verdict === verdict || isAnyError)
  );
}

function matchingRows() {
  const query = folded(view.search);
  const isPair = ([gold, predicted]) => gold === view.gold && predicted === view.predicted;
  return rows.filter(
    (row) =>
      (!(view.label || view.verdict) || row.verdicts.some(isChosen)) &&
      (!view.gold || row.pairs.some(isPair)) &&
      (!query || (row.folded ??= folded(`${row.source.id ?? ""}\0${row.text}`)).includes(query)),
  );
}

function draw() {
  const matches = matchingRows();
  const pages = Math.max(1, Math.ceil(matches.length / PAGE_SIZE));
  view = { ...view, page: Math.min(pages, Math.max(1, Math.floor(view.page) || 1)) };
  drawControls(pages);
  drawRows(matches.slice((view.page - 1) * PAGE_SIZE, view.page * PAGE_SIZE));
  const meaning = byId("verdict").selectedOptions[0]?.dataset.meaning;
  byId("status").textContent =
    `${matches.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")} sentences` +
    (view.gold ? `, where gold is ${view.gold} and predicted is ${view.predicted}` : "") +
    (meaning ? ` (${view.verdict.replaceAll("_", " ")}: ${meaning})` : "");
}

function drawControls(pages) {
  for (const id of ["label", "verdict", "search"]) {
    if (byId(id).value !== view[id]) byId(id).value = view[id];
  }
  for (const button of chartButtons) {
    const isPressed = Object.entries(button.dataset).every(([key, value]) => view[key] === value);
    button.setAttribute("aria-pressed", isPressed);
  }
  for (const pager of PAGERS) {
    Object.assign(byId(`page${pager}`), { value: view.page, max: pages });
    byId(`pages${pager}`).textContent = `of ${pages}`;
    // A button that became `disabled` would lose the keyboard's focus.
    byId(`previous${pager}`).setAttribute("aria-disabled", view.page === 1);
    byId(`next${pager}`).setAttribute("aria-disabled", view.page === pages);
  }
}

function drawRows(shown) {
  byId("rows").replaceChildren();
  shown.forEach((row, index) => {
    if (row.source !== shown[index - 1]?.source) {
      const name = row.source.id ?? `Document ${row.source.number}`;
      byId("rows").appendChild(document.createElement("h3")).textContent = name;
    }
    const element = byId("rows").appendChild(document.createElement("div"));
    element.className = "row";
    element.innerHTML = row.gold + row.predicted; // escaped by drawing.py
  });
  if (!view.label && !view.verdict) return;
  for (const entity of byId("rows").querySelectorAll(".ner-entity")) {
    entity.classList.toggle("chosen", isChosen([entity.dataset.label, entity.dataset.verdict]));
  }
}

// Back undoes a step. A search is one step, however many keys it takes; paging is none.
function change(changes, isStep) {
  isTyping = "search" in changes && document.activeElement === byId("search");
  view = { ...view, page: 1, ...changes };
  draw();
  try {
    history[isStep ? "pushState" : "replaceState"](view, "");
  } catch {
    // A sandboxed frame has no history, and Safari limits how often it changes.
  }
  if (byId("documents").getBoundingClientRect().top < 0) byId("documents").scrollIntoView();
}

function restore() {
  isTyping = false;
  view = { ...EVERYTHING, ...history.state };
  // The report may have been written again since, with other labels.
  if (![...byId("label").options].some(({ value }) => value === view.label)) view = EVERYTHING;
  draw();
}

// Paging shows the top of the list, so the focus goes to the same control of the upper pager.
function addPaging(name, event, wantedPage) {
  for (const pager of PAGERS) {
    const control = byId(name + pager);
    control.addEventListener(event, () => {
      if (control.getAttribute("aria-disabled") === "true") return;
      change({ page: wantedPage(control) }, false);
      if (pager) byId(name).focus({ preventScroll: true });
    });
  }
}

for (const button of chartButtons) {
  button.addEventListener("click", () => {
    change({ ...EVERYTHING, ...button.dataset }, true);
    byId("documents").scrollIntoView();
    byId("heading").focus({ preventScroll: true });
  });
}
for (const id of ["label", "verdict"]) {
  byId(id).addEventListener("change", () => {
    change({ [id]: byId(id).value, gold: "", predicted: "" }, true);
  });
}
byId("search").addEventListener("input", () => {
  const search = byId("search").value;
  change({ search }, !isTyping || !search || !view.search);
});
byId("search").addEventListener("change", () => (isTyping = false)); // on Enter, or on leaving
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => change(EVERYTHING, true));
addPaging("previous", "click", () => view.page - 1);
addPaging("next", "click", () => view.page + 1);
addPaging("page", "change", (input) => input.valueAsNumber);
addEventListener("popstate", restore);
restore();
