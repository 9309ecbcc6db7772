// The sentence, its direction and its translation.

import { answered, call } from "./api.js";
import { $, fixed, make, percent } from "./dom.js";
import { showText } from "./fields.js";
import { model, result, shownResult, variantOf } from "./questions.js";
import { draws, set, state, update } from "./state.js";

const TYPING_PAUSE = 250;
const sentence = $("#sentence");
const sides = [$("#source"), $("#target")];

sentence.addEventListener("input", () => update({ sentence: sentence.value }, TYPING_PAUSE));
sentence.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  update({ sentence: sentence.value });
});

/** Takes the direction that `choose` makes of the present one, unless the model refuses it. */
async function turn(choose, takesOutput) {
  set({ isPaused: false });
  await answered();
  if (!model.answer.direction) return;
  const { view } = state;
  const direction = choose(model.answer.direction);
  const output = takesOutput ? result.answer?.hypotheses?.[0]?.output : null;
  const { error } = await call("describe", variantOf({ ...view, direction }));
  if (error) set({ notice: error });
  else update({ direction, sentence: output && state.view.sentence === view.sentence ? output : state.view.sentence });
}

let turning = Promise.resolve();
const turnNext = (...given) => (turning = turning.then(() => turn(...given)));

$("#swap").addEventListener("click", () => turnNext(([source, target]) => [target, source], true));
sides[0].addEventListener("change", ({ target: { value } }) => turnNext(([source, target]) => [value, value === target ? source : target]));
sides[1].addEventListener("change", ({ target: { value } }) => turnNext(([source]) => [source, value]));

draws(
  () => {
    const names = model.last?.interpretations;
    if (names) for (const side of sides) side.replaceChildren(...names.map((name) => new Option(name, name)));
  },
  () => [model.last],
);

draws(
  () => {
    const term = ({ source, target }) => make("span.badge", {}, make("bdi", {}, source), " → ", make("bdi", {}, target));
    const terms = shownResult()?.terms ?? [];
    $("#terms").replaceChildren(...(terms.length ? ["Glossary", ...terms.map(term)] : []));
  },
  () => [shownResult()],
);

draws((view) => {
  showText(sentence, view.sentence);
  model.last?.direction?.forEach((name, side) => showText(sides[side], name));
  $("#swap").disabled = sides[0].value === sides[1].value;
  const best = shownResult()?.hypotheses[0];
  const answer = result.answer ?? model.answer;
  $("#outcome").classList.toggle("stale", result.isPending);
  $("#translation").textContent = best?.output ?? "";
  $("#score").textContent = best ? fixed(best.score) : "";
  const confidence = shownResult()?.confidence ?? null;
  $("#confidence").textContent = confidence === null ? "" : `Confidence ${percent(confidence)}`;
  $("#problem").textContent = answer?.isOffline ? "" : (answer?.error ?? answer?.failure ?? "");
});
