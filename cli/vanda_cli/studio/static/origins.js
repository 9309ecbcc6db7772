// The corpus sentences that a rule came from.

import { Question } from "./api.js";
import { $, $$, make } from "./dom.js";
import { ruleText } from "./notation.js";
import { aboutDerivation } from "./questions.js";
import { draws, state, update } from "./state.js";

const MARGIN = 40;

const origins = new Question("origins", (view) =>
  state.setup.has_corpus && view.tab === "derivation" && view.step >= 0 ? aboutDerivation(view) : null,
);

const escaped = (word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** Marks the words of a rule's image in a line. They lose the signs of spacing that the grammar spells them with. */
function marked(line, image) {
  const words = image.filter(([, kind]) => kind === "word").map(([text]) => escaped(text.replace(/[￭￫]/g, "")));
  const pattern = new RegExp(`((?<!\\p{LC})(?:${words.filter(Boolean).join("|") || "$^"})(?!\\p{LC}))`, "iu");
  return line.split(pattern).map((part, index) => (index % 2 ? make("mark", {}, part) : part));
}

function table(lines, { images }) {
  if (!lines.length) return make("p.note", {}, "This rule is built in, and comes from no sentence of the corpus.");
  const row = ({ line, learned, source, target }) => {
    const sides = [source, target].map((text, side) => make("td.text", { dir: "auto" }, ...marked(text, images[side])));
    return make("tr", {}, make("th.note", { scope: "row" }, `${learned ? "learned" : "line"} ${line}`), ...sides);
  };
  return make("table", { ariaLabel: "Corpus sentences" }, make("tbody", {}, ...lines.map(row)));
}

/** The sentences lie over the foot of the window, where the rule may be. */
function uncover(rule) {
  if (!rule || $("#origins").hidden) return;
  const foot = innerHeight - $("#origins").offsetHeight - MARGIN;
  scrollBy(0, Math.max(0, rule.getBoundingClientRect().bottom - foot));
}

draws(
  (view) => {
    const { answer } = origins;
    const own = answer?.steps?.[view.step];
    $("#origins").hidden = !(own || answer?.error);
    $("#origins-rule").replaceChildren(...(own ? ruleText(own.step) : []));
    $("#origins-lines").replaceChildren(own ? table(own.lines, own.step) : make("p.problem", {}, answer?.error ?? ""));
    uncover($$("#figure .rule")[view.step]);
  },
  (view) => [origins.answer, view.step],
);

$("#close-origins").addEventListener("click", () => update({ step: -1 }));
