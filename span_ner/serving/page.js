"use strict";
const element = (id) => document.getElementById(id);
let pending = null; // the request whose answer is wanted

async function findEntities() {
  pending?.abort();
  const request = (pending = new AbortController());
  const query = new URLSearchParams();
  if (element("flat").checked) query.set("flat", "true");
  if (element("threshold").value) query.set("threshold", element("threshold").value);
  element("status").textContent = "Working…";
  try {
    const response = await fetch(`draw?${query}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ text: element("text").value }),
      signal: request.signal,
    });
    const answer = await response.json();
    if (response.ok) showResult(answer);
    else showError(answer.detail);
  } catch {
    if (!request.signal.aborted) showError("The server did not answer. Is it still running?");
  }
}

function showResult({ html, records: [record] }) {
  const count = record.entities.length;
  element("drawing").innerHTML = html; // the server has escaped the text
  element("record").textContent = JSON.stringify(record, null, 2);
  element("status").textContent = `${count.toLocaleString("en")} ${count === 1 ? "entity" : "entities"}`;
  element("result").hidden = false;
  element("error").hidden = true;
}

function showError(message) {
  element("error").textContent = message;
  element("status").textContent = "";
  element("result").hidden = true;
  element("error").hidden = false;
}

element("form").addEventListener("submit", (event) => {
  event.preventDefault();
  findEntities();
});
element("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) element("form").requestSubmit();
});
for (const id of ["flat", "threshold"]) {
  element(id).addEventListener("change", () => pending && element("form").requestSubmit());
}
