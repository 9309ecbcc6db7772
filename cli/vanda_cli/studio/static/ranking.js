// The k-best list and the two derivations that are compared. A changed weight reorders the list before the server answers.

import { comparison, differences } from "./comparison.js";
import { $, fixed, make } from "./dom.js";
import { result, settingsOf, shownResult } from "./questions.js";
import { draws, isSame, state, update } from "./state.js";

const NAMES = ["A", "B"];
const body = $("#list tbody");

/** Marks the words that are not in the longest subsequence shared with the best output. */
function marked(output, best) {
  const [words, others] = [output.split(" "), best.split(" ")];
  if (words.length * others.length > 100_000) return [output];
  const shared = Array.from({ length: words.length + 1 }, () => Array(others.length + 1).fill(0));
  for (let i = words.length - 1; i >= 0; i--) {
    for (let j = others.length - 1; j >= 0; j--) {
      shared[i][j] = words[i] === others[j] ? shared[i + 1][j + 1] + 1 : Math.max(shared[i + 1][j], shared[i][j + 1]);
    }
  }
  let j = 0;
  return words.flatMap((word, i) => {
    while (j < others.length && word !== others[j] && shared[i][j + 1] > shared[i + 1][j]) j++;
    if (word !== others[j]) return [make("mark", {}, word), " "];
    j++;
    return [word, " "];
  });
}

const listed = () => shownResult()?.hypotheses ?? [];
const isAlike = (one, other) => one.tree === other.tree && one.output === other.output;

/** A and B are the first two, until the user chooses either. From then on both stay, even if they leave the list. */
function pairOf(view, order) {
  if (!view.compared.length) return [order[0], order[1] ?? order[0]];
  return view.compared.map((chosen) => order.find((each) => isAlike(each, chosen)) ?? chosen);
}

function weighing(view) {
  const weights = new Map([...shownResult().weights, ...Object.entries(settingsOf(view).weights)]);
  return (name) => weights.get(name) ?? 0;
}

/** The list under the weights on show, which the server may not have seen yet. */
function ranked(view) {
  if (isSame(result.request.weights, settingsOf(view).weights)) return listed().map((each) => [each, each.score]);
  const weightOf = weighing(view);
  const scoreOf = ({ features }) => Object.entries(features).reduce((sum, [name, value]) => sum + value * weightOf(name), 0);
  return listed()
    .map((each) => [each, scoreOf(each)])
    .sort((one, other) => Math.round(1e9 * (other[1] - one[1])));
}

function row(hypothesis, rank) {
  const draw = () => {
    update({ rank, tab: "derivation" });
    $("#tab-derivation").focus();
  };
  const choose = (side) => {
    const order = ranked(state.view).map(([each]) => each);
    update({ compared: pairOf(state.view, order).with(side, hypothesis) });
  };
  const radio = (name, side) => make("input", { type: "radio", name, ariaLabel: `${name}: ${hypothesis.output}`, onchange: () => choose(side) });
  const output = make("button.link", { type: "button", dir: "auto", title: "Draw this derivation", onclick: draw }, ...marked(hypothesis.output, listed()[0].output));
  const choices = NAMES.map((name, side) => make(`td.${name.toLowerCase()}`, {}, radio(name, side)));
  return make("tr", {}, make("td"), make("td.moved"), make("td.text", {}, output), make("td"), ...choices);
}

let rows = new Map();
/** The rank of each output when the weights were last the model's own. */
let baseline = { about: null, ranks: new Map() };
const identity = (each) => (result.request.unique ? each.output : each.tree + each.output);

function build() {
  rows = new Map(listed().map((each, rank) => [each, row(each, rank)]));
  body.replaceChildren(...rows.values());
  if (!rows.size) return;
  const { weights, ...about } = result.request;
  if (!isSame(baseline.about, about) || !Object.keys(weights).length) {
    baseline = { about, ranks: new Map(listed().map((each, rank) => [identity(each), rank])) };
  }
}

function reorder(wanted) {
  if (wanted.every((each, rank) => each === body.rows[rank])) return;
  const tops = new Map(wanted.map((each) => [each, each.offsetTop]));
  body.append(...wanted);
  for (const [each, top] of matchMedia("(prefers-reduced-motion)").matches ? [] : tops) {
    if (top !== each.offsetTop) each.animate({ transform: [`translateY(${top - each.offsetTop}px)`, "none"] }, 250);
  }
}

function compare(view, pair) {
  const line = (each, side) => {
    const note = rows.has(each) ? "" : " (this derivation is no longer in the list)";
    return make("p", {}, make(`strong.${NAMES[side].toLowerCase()}`, {}, `${NAMES[side]} `), make("bdi", {}, each.output), make("span.note", {}, note));
  };
  const table = comparison(differences(...pair, weighing(view)), NAMES);
  $("#comparison").replaceChildren(make("h3", {}, "A against B"), ...pair.map(line), table);
}

function fill(view) {
  if (!rows.size) return;
  const scored = ranked(view);
  const order = scored.map(([each]) => each);
  const pair = pairOf(view, order);
  reorder(order.map((each) => rows.get(each)));
  scored.forEach(([each, value], rank) => {
    const [place, moved, , score, ...choices] = rows.get(each).cells;
    const rise = baseline.ranks.get(identity(each)) - rank;
    place.textContent = rank + 1;
    moved.textContent = Number.isNaN(rise) ? "new" : rise > 0 ? `▲${rise}` : rise < 0 ? `▼${-rise}` : "";
    score.textContent = fixed(value);
    choices.forEach((cell, side) => (cell.firstChild.checked = each === pair[side]));
  });
  compare(view, pair);
}

draws(build, () => [shownResult()]);
draws(fill, (view) => [shownResult(), view.weights, view.off, view.compared]);
