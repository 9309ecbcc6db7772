// The tab that draws one derivation of the list.

import { Question } from "./api.js";
import { $, $$, make } from "./dom.js";
import { showFigure } from "./figure.js";
import { aboutDerivation, shownResult } from "./questions.js";
import { draws, state, update } from "./state.js";

const drawing = new Question("draw", (view) => (view.tab === "derivation" ? aboutDerivation(view) : null));

const listed = () => shownResult()?.hypotheses ?? [];
const move = (by) => () => listed()[state.view.rank + by] && update({ rank: state.view.rank + by });
$("#better").addEventListener("click", move(-1));
$("#worse").addEventListener("click", move(1));

draws(({ rank }) => {
  $("#rank").textContent = `derivation ${rank + 1} of ${listed().length}`;
  $("#shown-output").textContent = rank ? (listed()[rank]?.output ?? "") : "";
  $("#better").ariaDisabled = rank === 0;
  $("#worse").ariaDisabled = rank >= listed().length - 1;
  $("#figure").classList.toggle("stale", !drawing.answer);
});

draws(
  () => {
    if (drawing.last?.error) $("#figure").replaceChildren(make("p.problem", {}, drawing.last.error));
    else showFigure($("#figure"), drawing.last, state.setup.has_corpus ? (step) => update({ step }) : null);
  },
  () => [drawing.last],
);

draws(
  ({ step }) => $$("#figure .rule").forEach((rule, own) => (rule.ariaSelected = own === step)),
  (view) => [drawing.last, view.step],
);
