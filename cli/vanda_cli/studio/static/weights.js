// A switch, a slider and a number for each weight.

import { $, make } from "./dom.js";
import { onNumber, showNumber } from "./fields.js";
import { shownResult, switchFeature } from "./questions.js";
import { draws, state, update } from "./state.js";

const DRAGGING_PAUSE = 600;
const MOST_WEIGHT = 1e6;

function control(name, own) {
  const reach = Math.max(2, Math.ceil(2 * Math.abs(own)));
  const box = make("input", { type: "checkbox", onchange: () => switchFeature(name, box.checked) });
  const slider = make("input", { type: "range", min: -reach, max: reach, step: reach / 100, ariaLabel: `Slider for ${name}` });
  const number = make("input", { type: "number", step: "any", min: -MOST_WEIGHT, max: MOST_WEIGHT, required: true, ariaLabel: `Weight of ${name}` });
  const row = make("div.weight", {}, make("label", {}, box, make("span", {}, name)), slider, number);
  const use = (weight, pause) => update({ weights: { ...state.view.weights, [name]: weight } }, pause);
  for (const input of [slider, number]) input.addEventListener("input", () => input.validity.valid && use(input.valueAsNumber, DRAGGING_PAUSE));
  slider.addEventListener("change", () => use(slider.valueAsNumber));
  onNumber(number, "weights", use);

  function show({ weights, off }) {
    const weight = Object.hasOwn(weights, name) ? weights[name] : own;
    box.checked = !off.includes(name);
    slider.disabled = number.disabled = !box.checked;
    slider.value = weight;
    showNumber(number, weight === own ? Number(own.toPrecision(4)) : weight);
    row.classList.toggle("changed", weight !== own);
  }
  return { row, show };
}

/** Controls are kept from one result to the next, so that none moves or loses the focus. */
const controls = new Map();

function keepControls() {
  const keys = shownResult()?.weights.map((pair) => JSON.stringify(pair)) ?? [...controls.keys()];
  for (const [key, { row }] of controls) {
    if (keys.includes(key)) continue;
    row.remove();
    controls.delete(key);
  }
  for (const key of keys.filter((each) => !controls.has(each))) {
    controls.set(key, control(...JSON.parse(key)));
    $("#weights").append(controls.get(key).row);
  }
}

draws(keepControls, () => [shownResult()]);
draws((view) => controls.forEach(({ show }) => show(view)));

$("#reset-weights").addEventListener("click", () => update({ weights: {}, off: [] }));
