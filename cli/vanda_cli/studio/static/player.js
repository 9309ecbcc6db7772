// Plays a synchronous derivation step by step.

import { make } from "./dom.js";
import { piece, tuple } from "./notation.js";

const SECONDS_A_STEP = 1.1;

/** The line of the synchronous derivation after some steps. */
function form(steps, done) {
  const numbers = new Map();
  function spell(node, side, isFresh) {
    if (node >= done) {
      if (!numbers.has(node)) numbers.set(node, numbers.size + 1);
      return [make(isFresh ? "bdi.state.fresh" : "bdi.state", {}, steps[node].state, make("sub", {}, numbers.get(node)))];
    }
    const isLatest = node === done - 1;
    return steps[node].images[side].flatMap(([text, kind, child]) => {
      if (child !== null) return spell(steps[node].children[child], side, isLatest);
      return isLatest ? make("span.fresh", {}, piece([text, kind])) : piece([text, kind]);
    });
  }
  const sides = steps[0].images.map((_, side) => spell(0, side, false));
  const arrow = make("span.arrow", {}, ...(done ? ["⟹", make("sub", {}, steps[done - 1].label)] : []));
  return make("li", {}, arrow, make("span", {}, ...tuple(sides, steps[0].leftwards)));
}

/** Returns the controls and the lines so far. `reveal(done)` shows so many steps in the pictures. */
export function player(steps, reveal) {
  const forms = make("ol.forms.scroll", { hidden: true, ariaLabel: "Synchronous derivation", tabIndex: 0 });
  const slider = make("input", { type: "range", min: 0, max: steps.length, value: steps.length, ariaLabel: "Step" });
  const position = make("span.figure", {}, `${steps.length} steps`);
  const button = (text, ariaLabel, onclick) => make("button", { type: "button", ariaLabel, onclick }, text);
  const play = button("Play", null, () => (timer ? pause() : start()));
  let timer = null;

  function show(done) {
    slider.value = done;
    done = slider.valueAsNumber;
    while (forms.children.length > done + 1) forms.lastChild.remove();
    while (forms.children.length <= done) forms.append(form(steps, forms.children.length));
    forms.hidden = false;
    forms.scrollTop = forms.scrollHeight;
    position.textContent = `step ${done} of ${steps.length}`;
    reveal(done);
  }
  function pause() {
    clearInterval(timer);
    timer = null;
    play.textContent = "Play";
  }
  function start() {
    show(slider.valueAsNumber === steps.length ? 0 : slider.valueAsNumber + 1);
    play.textContent = "Pause";
    timer = setInterval(() => {
      if (!slider.checkVisibility()) return pause();
      show(slider.valueAsNumber + 1);
      if (slider.valueAsNumber === steps.length) pause();
    }, SECONDS_A_STEP * 1000);
  }
  const move = (by) => () => {
    pause();
    show(slider.valueAsNumber + by);
  };
  slider.addEventListener("input", move(0));
  play.classList.add("primary");
  const bar = make("div.bar", {}, play, button("‹", "Step back", move(-1)), slider, button("›", "Step forward", move(1)), position);
  return make("div.player", {}, bar, forms);
}
