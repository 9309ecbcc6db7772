// The row of components, with their sizes, times and switches.

import { $, $$, counted, make } from "./dom.js";
import { onNumber, showNumber } from "./fields.js";
import { limitsOf, model, shownResult, switchFeature } from "./questions.js";
import { draws, state, update } from "./state.js";

const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";
const power = (digits) => digits.replace(/e\+(\d+)/, (_, exponent) => `·10${exponent.replace(/\d/g, (d) => SUPERSCRIPTS[d])}`);

const grammar = ({ rules, rank, looked_up }) => `${counted(rules, "rule")}${looked_up ? " looked up" : ""}\nmax. rank ${rank}`;
const forest = ({ nodes, edges, derivations }) =>
  `${counted(nodes, "node")}, ${counted(edges, "edge")}` +
  (derivations === null ? "" : `,\n${counted(/^\d+$/.test(derivations) ? Number(derivations) : power(derivations), "derivation")}`);

const SIZES = {
  grammar,
  binarization: grammar,
  input: forest,
  output: forest,
  rescoring: ({ outputs }) => (outputs !== null ? counted(outputs, "output") : state.setup.scorer ? "off" : "no scorer"),
  search: ({ derivations }) => counted(derivations, "derivation"),
};

const duration = (seconds) => (seconds >= 1 ? `${seconds.toFixed(1)} s` : `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`);

draws(
  () => {
    const result = shownResult();
    for (const stage of $$("[data-stage]")) {
      const name = stage.dataset.stage;
      const seconds = result?.seconds[name];
      $("p", stage).textContent = result ? SIZES[name](result.sizes[name]) : "";
      $("time", stage).textContent = seconds === undefined ? "" : duration(seconds);
      stage.classList.toggle("idle", seconds === undefined);
    }
  },
  () => [shownResult()],
);

draws(
  () => {
    const box = (name) => make("input", { type: "checkbox", value: name, onchange: ({ target }) => switchFeature(name, target.checked) });
    $("#automata").replaceChildren(...(model.last?.automata ?? []).map((name) => make("label", {}, box(name), name)));
  },
  () => [JSON.stringify(model.last?.automata)],
);

for (const limit of $$("[data-limit]")) {
  const name = limit.dataset.limit;
  const [box, number] = $$("input", limit);
  const use = (value) => update({ limits: { ...state.view.limits, [name]: value } });
  box.addEventListener("change", () => use(box.checked ? number.valueAsNumber : null));
  onNumber(number, name, use);
  draws((view) => {
    const limits = limitsOf(view);
    // An exact search has no beam.
    box.disabled = name === "beam" && limits.pop_limit === null;
    box.checked = limits[name] !== null && !box.disabled;
    number.disabled = !box.checked;
    showNumber(number, limits[name] ?? number.value);
  });
}

$("#scorer").addEventListener("change", ({ target }) => update({ scorer: target.checked }));
$("#unique").addEventListener("change", ({ target }) => update({ unique: target.checked }));
onNumber($("#k"), "k", (k) => update({ k }));

draws((view, setup) => {
  for (const box of $$("#automata input")) box.checked = !view.off.includes(box.value);
  $("#scorer-switch").hidden = !setup.scorer;
  $("#scorer").checked = view.scorer;
  // A scorer ranks distinct outputs only.
  $("#unique").disabled = setup.scorer && view.scorer;
  $("#unique").checked = view.unique || $("#unique").disabled;
  showNumber($("#k"), view.k);
});
