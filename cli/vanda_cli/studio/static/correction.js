// Edits the translation in its place, and teaches it to the model.

import { call } from "./api.js";
import { $ } from "./dom.js";
import { showText } from "./fields.js";
import { result, settingsOf } from "./questions.js";
import { draws, set, state, update } from "./state.js";

const box = $("#correction");

/** A correction belongs to its sentence, and comes back with it. */
const isCorrecting = (view) => view.correction.sentence === view.sentence;
const write = (text, typed = 0) => update({ correction: { sentence: state.view.sentence, text, typed } });

function begin(caret = Infinity) {
  if (!result.answer?.hypotheses) return;
  write(result.answer.hypotheses[0]?.output ?? "");
  box.focus();
  box.selectionStart = box.selectionEnd = Math.min(caret, box.value.length);
}

function end() {
  update({ correction: {} });
  $("#correct").focus();
}

$("#correct").addEventListener("click", () => begin());
// Selecting the translation, to copy it, begins nothing.
$("#translation").addEventListener("click", () => getSelection().isCollapsed && begin(getSelection().focusOffset));
$("#cancel").addEventListener("click", end);
box.addEventListener("input", () => write(box.value.replace(/[\r\n]/g, " "), box.selectionEnd));
box.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  if (event.key === "Enter") event.preventDefault();
  if (event.key === "Escape") end();
});

$("#ask-why").addEventListener("click", () => update({ tab: "wanted", wanted: box.value, asked: true }));

$("#teach").addEventListener("click", async () => {
  if (state.isTeaching) return;
  const { correction } = state.view;
  set({ isTeaching: true });
  const { error } = await call("learn", { source: settingsOf(state.view).sentence, target: correction.text });
  if (error) return set({ isTeaching: false, notice: error });
  Object.assign(state, { isTeaching: false, lessons: state.lessons + 1 });
  update({ rank: 0, part: 0, step: -1, compared: [], ...(state.view.correction === correction && { correction: {} }) });
  set({ news: "The model has learned this translation." });
});

draws((view, setup) => {
  const isOpen = isCorrecting(view);
  showText(box, isOpen ? view.correction.text : "");
  $("#correcting").hidden = !isOpen;
  for (const own of ["#translation", "#about", "#score"]) $(own).hidden = isOpen;
  $("#correct").disabled = !result.answer?.hypotheses;
  $("#teach").hidden = !setup.learns;
  $("#not-learning").hidden = setup.learns || !setup.has_corpus;
  $("#teach").disabled = $("#ask-why").disabled = state.isTeaching || !box.value.trim();
  $("#ask-why").hidden = result.last?.sentences?.length > 1;
});
