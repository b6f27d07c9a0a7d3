"use strict";
const element = (id) => document.getElementById(id);
const scoreInputs = [...document.querySelectorAll("input[type=number]")];
let pending = null; // the request whose answer is awaited
let answered = Promise.resolve(); // settles when the last request has ended
let shown = null; // the result on screen: its `question` and its `count` of entities
let hasAsked = false;

// What the form would send now.
function currentQuestion() {
  const query = new URLSearchParams();
  if (element("flat").checked) query.set("flat", "true");
  const thresholds = scoreInputs
    .filter(({ value }) => value)
    .map(({ value, dataset }) => (dataset.for ? `${dataset.for}=${value}` : value));
  if (thresholds.length) query.set("threshold", thresholds.join(","));
  if (element("line-breaks").value) query.set("line_breaks", element("line-breaks").value);
  return { query: query.toString(), text: element("text").value };
}

async function findEntities() {
  pending?.abort();
  const question = currentQuestion();
  const request = (pending = Object.assign(new AbortController(), { question }));
  hasAsked = true;
  element("error").hidden = true;
  showState();
  const answer = await ask(question, request.signal);
  if (request.signal.aborted) return;
  pending = null;
  if (answer.html === undefined) showError(answer.detail);
  else showResult(answer, question);
  showState();
}

// The server's answer, or a `detail` that says why there is none.
async function ask({ query, text }, signal) {
  let response;
  try {
    response = await fetch(`draw?${query}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ text }),
      signal,
    });
  } catch {
    return { detail: "The server did not answer. Is it still running?" };
  }
  const answer = await response.json().catch(() => null); // a proxy may answer in HTML
  if (response.ok && answer?.records) return answer;
  const status = `${response.status} ${response.statusText}`.trim();
  return { detail: `The server answered ${status}. ${answer?.detail ?? "It sent no result."}` };
}

function cancel() {
  if (!pending) return;
  pending.abort();
  pending = null;
  showState();
  element("status").textContent = "Cancelled";
}

function showResult({ html, records: [record] }, question) {
  shown = { question, count: record.entities.length };
  element("drawing").innerHTML = html; // the server has escaped the text
  element("record").textContent = JSON.stringify(record, null, 2);
  element("copied").textContent = "";
}

function showError(message) {
  shown = null;
  element("error").textContent = message;
  element("error").hidden = false;
}

function isAsked(question) {
  const { query, text } = currentQuestion();
  return question?.query === query && question.text === text;
}

// The JSON for what the form says now, asked for if need be, or null if there is none.
async function currentRecord() {
  if (!isAsked(pending ? pending.question : shown?.question)) element("form").requestSubmit();
  while (pending) await answered;
  return isAsked(shown?.question) ? element("record").textContent : null;
}

function showState() {
  const isCurrent = isAsked(shown?.question);
  if (!pending && document.activeElement === element("cancel")) element("find").focus();
  element("cancel").hidden = !pending;
  element("result").hidden = !shown;
  element("stale").hidden = !shown || isCurrent;
  const count = `${shown?.count.toLocaleString("en")} ${shown?.count === 1 ? "entity" : "entities"}`;
  element("status").textContent = pending ? "Working…" : isCurrent ? count : "";
}

async function copyRecord() {
  const record = await currentRecord();
  if (record === null) return;
  let isCopied = true;
  try {
    await navigator.clipboard.writeText(record);
  } catch {
    // Only a page from localhost or over HTTPS has that clipboard.
    element("json").open = true;
    getSelection().selectAllChildren(element("record"));
    isCopied = document.execCommand("copy");
  }
  element("copied").textContent = isCopied ? "Copied" : "Selected: copy it with Ctrl+C";
}

async function downloadRecord() {
  const record = await currentRecord();
  if (record === null) return;
  const file = new Blob([record, "\n"], { type: "application/json" });
  const link = document.createElement("a");
  Object.assign(link, { href: URL.createObjectURL(file), download: "entities.json" }).click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function isBetweenSteps({ stepMismatch, rangeUnderflow, rangeOverflow }) {
  return stepMismatch && !rangeUnderflow && !rangeOverflow;
}

// The form is `novalidate`, since a score between two of the arrow keys' steps is valid too.
element("form").addEventListener("submit", (event) => {
  event.preventDefault();
  const wrong = scoreInputs.find(({ validity }) => !validity.valid && !isBetweenSteps(validity));
  if (wrong?.dataset.for) element("by-label").open = true;
  if (wrong) wrong.reportValidity();
  else answered = findEntities();
});
element("form").addEventListener("input", showState);
element("form").addEventListener("change", (event) => {
  if (hasAsked && event.target !== element("text")) element("form").requestSubmit();
});
element("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) element("form").requestSubmit();
});
addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && cancel());
element("cancel").addEventListener("click", cancel);
element("copy").addEventListener("click", copyRecord);
element("download").addEventListener("click", downloadRecord);
