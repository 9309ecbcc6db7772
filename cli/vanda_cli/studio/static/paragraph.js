// Chooses a sentence of a paragraph, for the tabs that are about one derivation.

import { $, $$, make, percent } from "./dom.js";
import { shownResult } from "./questions.js";
import { draws, update } from "./state.js";

const TABS = ["derivation", "wanted", "seen"];
const sentences = () => shownResult()?.sentences ?? [];

function choice(sentence, part) {
  const radio = make("input", { type: "radio", name: "part", onchange: () => update({ part }) });
  const confidence = shownResult().confidences[part];
  const note = confidence === undefined ? [] : [make("span", { title: "Confidence" }, percent(confidence))];
  return make("label", { title: sentence }, radio, `${part + 1}`, make("bdi", {}, sentence), ...note);
}

draws(
  () => $("#parts").replaceChildren(...sentences().map(choice)),
  () => [JSON.stringify([sentences(), shownResult()?.confidences])],
);

draws((view) => {
  $("#parts").hidden = sentences().length < 2 || !TABS.includes(view.tab);
  $$("#parts input").forEach((radio, part) => (radio.checked = part === view.part));
});
