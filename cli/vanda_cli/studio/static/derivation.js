// The tab that draws one derivation of the list.

import { $, debounced, make } from "./dom.js";
import { figure } from "./figure.js";
import { newest, on, question, session, tell } from "./session.js";

function show(drawing) {
  const { hypotheses } = session.result;
  $("#rank").textContent = `derivation ${session.rank + 1} of ${hypotheses.length}`;
  $("#shown-output").textContent = session.rank ? hypotheses[session.rank].output : "";
  $("#better").ariaDisabled = session.rank === 0;
  $("#worse").ariaDisabled = session.rank === hypotheses.length - 1;
  $("#figure").replaceChildren(drawing.error ? make("p.problem", {}, drawing.error) : figure(drawing));
}

const hasList = () => session.result?.hypotheses.length > 0;
const redraw = newest("draw", () => (hasList() ? question() : null), (drawing) => drawing && hasList() && show(drawing));

on("result", (answer) => answer?.drawing && show(answer.drawing));
on("rank", (rank) => {
  if (!session.result.hypotheses[rank]) return;
  session.rank = rank;
  redraw();
});
$("#better").addEventListener("click", () => tell("rank", session.rank - 1));
$("#worse").addEventListener("click", () => tell("rank", session.rank + 1));

let drawnWidth = innerWidth;
addEventListener(
  "resize",
  debounced(() => {
    if (drawnWidth !== innerWidth) redraw();
    drawnWidth = innerWidth;
  }, 200),
);
