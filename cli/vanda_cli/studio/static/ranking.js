// The k-best list and the weights. A moving slider reorders the list at once; letting go searches again.

import { comparison, differences } from "./comparison.js";
import { $, $$, fixed, make } from "./dom.js";
import { change, on, session, switchFeatures, tell, translate, weightOf } from "./session.js";

const body = $("#list tbody");
let entries = [];
/** The keys of the two derivations that are compared, once the user has chosen them. */
let chosen = {};
/** The rank of each output when the weights were last the model's own. */
let baseline = { about: null, ranks: new Map() };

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

function entry(hypothesis, rank, best) {
  const draw = () => {
    tell("rank", rank);
    $("#tab-derivation").focus();
  };
  const choose = (side) => () => {
    chosen[side] = hypothesis.key;
    reorder();
  };
  const radio = (name) => make("input", { type: "radio", name, ariaLabel: `${name.toUpperCase()}: ${hypothesis.output}`, onchange: choose(name) });
  const output = make("button.link", { type: "button", dir: "auto", title: "Draw this derivation", onclick: draw }, ...marked(hypothesis.output, best.output));
  const cells = [make("td"), make("td.moved"), make("td.text", {}, output), make("td"), make("td.a", {}, radio("a")), make("td.b", {}, radio("b"))];
  return { ...hypothesis, row: make("tr", {}, ...cells) };
}

const identity = (each) => (session.settings.unique ? each.output : each.key);

function reorder({ rescore = false } = {}) {
  if (!entries.length) return;
  if (rescore) {
    for (const each of entries) each.score = Object.entries(each.features).reduce((sum, [name, value]) => sum + value * weightOf(name), 0);
    const tops = new Map(entries.map(({ row }) => [row, row.offsetTop]));
    entries.sort((one, other) => Math.round(1e9 * (other.score - one.score)));
    body.append(...entries.map(({ row }) => row));
    for (const [row, top] of matchMedia("(prefers-reduced-motion)").matches ? [] : tops) {
      if (top !== row.offsetTop) row.animate({ transform: [`translateY(${top - row.offsetTop}px)`, "none"] }, 250);
    }
  }
  const find = (side, otherwise) => entries.find(({ key }) => key === chosen[side]) ?? entries[otherwise] ?? entries[0];
  const [a, b] = [find("a", 0), find("b", 1)];
  entries.forEach((each, rank) => {
    const [place, moved, , score] = each.row.cells;
    const rise = baseline.ranks.get(identity(each)) - rank;
    place.textContent = rank + 1;
    moved.textContent = Number.isNaN(rise) ? "new" : rise > 0 ? `▲${rise}` : rise < 0 ? `▼${-rise}` : "";
    score.textContent = fixed(each.score);
    $("[name=a]", each.row).checked = each === a;
    $("[name=b]", each.row).checked = each === b;
  });
  $("#comparison").replaceChildren(make("h3", {}, "A against B"), comparison(differences(a, b, weightOf), ["A", "B"]));
}

function control(name, own) {
  const reach = Math.max(2, Math.ceil(2 * Math.abs(own)));
  const box = make("input", { type: "checkbox", onchange: () => switchFeatures([name], box.checked) });
  const slider = make("input", { type: "range", min: -reach, max: reach, step: reach / 100, ariaLabel: `Slider for ${name}` });
  const number = make("input", { type: "number", step: "any", required: true, ariaLabel: `Weight of ${name}` });
  const row = make("div.weight", {}, make("label", { title: name }, box, make("span", {}, name)), slider, number);
  row.refresh = () => {
    const weights = session.settings.weights;
    const weight = Object.hasOwn(weights, name) ? weights[name] : own;
    box.checked = !session.settings.off.includes(name);
    slider.disabled = number.disabled = !box.checked;
    slider.value = weight;
    if (document.activeElement !== number) number.value = weight === own ? Number(own.toPrecision(4)) : weight;
    row.classList.toggle("changed", weight !== own);
  };
  for (const input of [slider, number]) {
    input.addEventListener("input", () => {
      if (!input.validity.valid) return;
      session.settings.weights = { ...session.settings.weights, [name]: input.valueAsNumber };
      row.refresh();
      reorder({ rescore: true });
    });
    input.addEventListener("change", translate);
  }
  return row;
}

/** Controls are kept from one result to the next, so that none moves or loses the focus. */
const controls = new Map();

function showWeights(weights) {
  const keys = Object.entries(weights).map((pair) => JSON.stringify(pair));
  for (const [key, row] of controls) {
    if (keys.includes(key)) continue;
    row.remove();
    controls.delete(key);
  }
  for (const key of keys.filter((each) => !controls.has(each))) {
    controls.set(key, $("#weights").appendChild(control(...JSON.parse(key))));
  }
  for (const row of $$(".weight")) row.refresh();
}

on("result", () => {
  const { result, settings } = session;
  const hypotheses = result?.hypotheses ?? [];
  const { weights, off, ...rest } = settings;
  if (baseline.about !== JSON.stringify(rest)) chosen = {};
  if (baseline.about !== JSON.stringify(rest) || !(Object.keys(weights).length || off.length)) {
    baseline = { about: JSON.stringify(rest), ranks: new Map(hypotheses.map((each, rank) => [identity(each), rank])) };
  }
  entries = hypotheses.map((each, rank) => entry(each, rank, hypotheses[0]));
  body.replaceChildren(...entries.map(({ row }) => row));
  if (result) showWeights(result.weights);
  reorder();
});

$("#reset-weights").addEventListener("click", () => {
  const { model, original } = session;
  change({ weights: {}, off: model.target === original.target ? [] : original.language_models });
});
