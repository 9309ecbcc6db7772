// Edits the grammar's text. A draft is put to use once the server finds no error in it.

import { call, Question } from "./api.js";
import { $, $$, download, make } from "./dom.js";
import { showText } from "./fields.js";
import { model, variantOf } from "./questions.js";
import { draws, set, state, update } from "./state.js";

const TYPING_PAUSE = 400;
const area = $("#grammar");

const check = new Question("describe", (view) => (view.draft === null ? null : variantOf({ ...view, grammar: view.draft })));

const textOf = (view) => view.draft ?? view.grammar ?? state.setup.text ?? "";
const isEdited = (view) => view.draft !== null || view.grammar !== null;
/** What the server said of the text in the editor. */
const findingOf = (view) => (view.draft === null ? model : check).answer;
const errorOf = (view) => (isEdited(view) && findingOf(view)?.error && !findingOf(view).isOffline ? findingOf(view) : null);

area.addEventListener("input", () => {
  const { view, setup } = state;
  update({ draft: area.value, base: isEdited(view) ? view.base : setup.base }, TYPING_PAUSE);
});

draws(({ draft }, setup) => {
  if (check.answer && !check.answer.error) update({ grammar: draft === setup.text ? null : draft, draft: null });
});

/** An invisible copy of the text lies under the text area. It gives it its size, line numbers and marks. */
function layOut(view) {
  const problem = errorOf(view);
  const lines = textOf(view).split("\n").map((line) => make("div", {}, make("span", {}, line)));
  const wrong = lines[Math.min(problem?.line, lines.length) - 1];
  wrong?.classList.add("wrong");
  wrong?.append(make("em", {}, problem.error));
  $("#lines").replaceChildren(...lines);
}
draws(layOut, (view) => [textOf(view), errorOf(view)]);

function goTo({ line, column }) {
  update({ tab: "editor" });
  const start = area.value.split("\n").slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, (column ?? 1) - 1);
  area.focus({ preventScroll: true });
  area.setSelectionRange(start, start);
  $("#lines .wrong")?.scrollIntoView({ block: "center" });
}

function located(problem) {
  if (!problem.line) return [problem.error];
  return [make("button.link", { type: "button", onclick: () => goTo(problem) }, `Line ${problem.line}`), `: ${problem.error}`];
}

function report(view, setup) {
  const problem = errorOf(view);
  const inUse = view.draft === null ? "" : ", so the last good text is in use";
  area.ariaInvalid = Boolean(problem);
  $("#grammar-error").replaceChildren(...(problem ? [`The grammar has an error${inUse}. `, ...located(problem)] : []));
  $("#grammar-status").className = problem ? "problem" : "note";
  $("#grammar-status").replaceChildren(...(problem ? located(problem) : [`Changes take effect as you type. Only Save changes ${setup.files.own}.`]));
  $("#warnings").replaceChildren(...(model.last?.warnings ?? []).map((warning) => make("li", {}, warning)));
}
draws(report, (view) => [errorOf(view), model.last]);

draws((view, setup) => {
  showText(area, textOf(view));
  $("#editable").hidden = setup.text === null;
  $("#not-editable").hidden = setup.text !== null;
  $("#edited").hidden = view.grammar === null;
  $("#outdated").hidden = !isEdited(view) || view.base === setup.base;
  $("#warned").hidden = !model.last?.warnings?.length;
  $("#revert").disabled = !isEdited(view);
  $("#save").disabled = !isEdited(view) || Boolean(errorOf(view));
});

$("#revert").addEventListener("click", () => {
  if (confirm("Discard your changes to the grammar?")) update({ grammar: null, draft: null, base: "" });
});

$("#save").addEventListener("click", async () => {
  const grammar = textOf(state.view);
  const setup = await call("save", { grammar, base: state.view.base });
  if (setup.error) return set({ notice: setup.error });
  // What was typed in the meantime stays.
  const draft = textOf(state.view) === grammar ? null : textOf(state.view);
  state.setup = setup;
  update({ grammar: null, draft, base: setup.base });
});

for (const button of $$("[data-download=grammar]")) {
  button.addEventListener("click", () => {
    // The command needs the text that is in use, even if the editor has moved on to one with an error.
    download(state.setup.files.grammar, button.closest("#editor") ? textOf(state.view) : state.view.grammar);
  });
}
