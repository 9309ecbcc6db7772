// The model and the translation that follow from the view. Every part of the page reads them.

import { Question } from "./api.js";
import { state, update } from "./state.js";

/** As `Variant`, `Limits` and `Settings` in messages.py. */
export const variantOf = ({ grammar, direction, scorer }) => ({ grammar, direction: direction.length ? direction : null, scorer });
export const limitsOf = (view) => ({ ...state.setup.limits, ...view.limits });
export const settingsOf = (view) => ({
  variant: variantOf(view),
  sentence: view.sentence.replace(/[\r\n]+/g, " ").replace(/^[ \t]+|[ \t]+$/g, ""),
  weights: { ...view.weights, ...Object.fromEntries(view.off.map((name) => [name, 0])) },
  limits: limitsOf(view),
  k: view.k,
  unique: view.unique,
  photograph: (view.scorer && view.photograph) || null,
});

export const model = new Question("describe", variantOf);
export const result = new Question("translate", (view) => (view.sentence.trim() ? settingsOf(view) : null));

/** The result to show. While the next one is under way that is the last one, so that nothing flickers. */
export function shownResult() {
  const answer = result.isPending ? result.last : result.answer;
  return answer?.error ? null : answer;
}

/** The request for something about the drawn derivation, once there is one. */
export function aboutDerivation(view) {
  return result.answer?.hypotheses?.[view.rank] ? { settings: settingsOf(view), rank: view.rank, part: view.part, width: state.width } : null;
}

export function switchFeature(name, isOn) {
  const others = state.view.off.filter((each) => each !== name);
  update({ off: isOn ? others : [...others, name] });
}
