// Edits the grammar's text. While it has an error, the last good text stays in use.

import { $, $$, debounced, download, make } from "./dom.js";
import { change, newest, on, session, tell } from "./session.js";

const area = $("#grammar");
let saved = null;

/** An invisible copy of the text lies under the text area. It gives it its size, line numbers and marks. */
function layOut(problem) {
  const lines = area.value.split("\n").map((line) => make("div", {}, make("span", {}, line)));
  const wrong = lines[Math.min(problem?.line, lines.length) - 1];
  wrong?.classList.add("wrong");
  wrong?.append(make("em", {}, problem.error));
  $("#lines").replaceChildren(...lines);
}

function goTo({ line, column }) {
  const start = area.value.split("\n").slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, (column ?? 1) - 1);
  area.focus({ preventScroll: true });
  area.setSelectionRange(start, start);
  $("#lines .wrong")?.scrollIntoView({ block: "center" });
}

function report(answer) {
  const status = $("#grammar-status");
  status.className = answer.error ? "problem" : "note";
  area.ariaInvalid = Boolean(answer.error);
  layOut(answer);
  if (!answer.error) {
    status.textContent = [...answer.warnings, "Changes take effect as you type. The file on disk stays as it is."].join(" · ");
  } else if (answer.line) {
    status.replaceChildren(make("button.link", { type: "button", onclick: () => goTo(answer) }, `Line ${answer.line}`), `: ${answer.error}`);
  } else {
    status.textContent = answer.error;
  }
}

const check = newest(
  "describe",
  () => ({ ...session.settings.variant, grammar: area.value === session.original.text ? null : area.value }),
  (model, variant) => {
    report(model);
    if (model.error) return;
    $("#edited").hidden = variant.grammar === null;
    tell("model", model);
    change({ variant });
  },
);

const checkSoon = debounced(check, 400);
area.addEventListener("input", () => {
  layOut();
  checkSoon();
});

on("start", (model) => {
  $("#editable").hidden = model.text === null;
  $("#not-editable").hidden = model.text !== null;
  saved = area.value = model.text ?? "";
  report(model);
});

$("#revert").addEventListener("click", () => {
  if (area.value !== saved && !confirm("Discard the changes that you have not downloaded?")) return;
  saved = area.value = session.original.text;
  check();
});

for (const button of $$("[data-download=grammar]")) {
  button.addEventListener("click", () => {
    // The command needs the text that is in use, even if the editor has moved on to one with an error.
    const text = button.closest("#editor") ? area.value : session.settings.variant.grammar;
    download(session.original.files.grammar, (saved = text));
  });
}

addEventListener("beforeunload", (event) => {
  if (saved !== null && ![saved, session.original.text].includes(area.value)) event.preventDefault();
});
