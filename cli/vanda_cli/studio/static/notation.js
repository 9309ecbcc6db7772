// Rules and their images as text. Each word and state is isolated, so that a side runs in its own direction.

import { make } from "./dom.js";

/** Few fonts have the signs with which a trained model spells words that touch, so they are shown as in drawings. */
export const legible = (text) => text.replaceAll("￭", "‿").replaceAll("￫", "⁀");

const mark = (text) => make("span.mark", {}, text);

/** Writes sides as ⟨one | other⟩. `leftwards` says which run from right to left. */
export function tuple(sides, leftwards) {
  const written = sides.map((parts, side) => make("span", { dir: leftwards[side] ? "rtl" : "ltr" }, ...(parts.length ? parts : ["ε"])));
  return [mark("⟨"), ...written.flatMap((side) => [mark(" | "), side]).slice(1), mark("⟩")];
}

export const piece = ([text, kind]) => (kind === "mark" ? text : make(`bdi.${kind}`, {}, legible(text)));

/** Writes a step of the server as a rule. */
export const ruleText = ({ state, images, leftwards }) => [
  piece([state, "state"]),
  mark(" → "),
  ...tuple(images.map((image) => image.map(piece)), leftwards),
];
