// The row of components, with their sizes, times and switches.

import { $, $$, counted, make } from "./dom.js";
import { change, on, session, switchFeatures } from "./session.js";

const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";
const power = (digits) => digits.replace(/e\+(\d+)/, (_, exponent) => `·10${exponent.replace(/\d/g, (d) => SUPERSCRIPTS[d])}`);

const grammar = ({ rules, rank }) => `${counted(rules, "rule")}\nmax. rank ${rank}`;
const forest = ({ nodes, edges, derivations }) =>
  `${counted(nodes, "node")}, ${counted(edges, "edge")}` +
  (derivations === null ? "" : `,\n${counted(/^\d+$/.test(derivations) ? Number(derivations) : power(derivations), "derivation")}`);

const SIZES = {
  grammar,
  binarization: grammar,
  input: forest,
  output: forest,
  rescoring: ({ outputs }) => (outputs !== null ? counted(outputs, "output") : session.model.scorer ? "off" : "no scorer"),
  search: ({ derivations }) => counted(derivations, "derivation"),
};

const duration = (seconds) => (seconds >= 1 ? `${seconds.toFixed(1)} s` : `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`);

on("result", () => {
  const { result, settings } = session;
  for (const stage of $$("[data-stage]")) {
    const name = stage.dataset.stage;
    const seconds = result?.seconds[name];
    $("p", stage).textContent = result ? SIZES[name](result.sizes[name]) : "";
    $("time", stage).textContent = seconds === undefined ? "" : duration(seconds);
    stage.classList.toggle("idle", seconds === undefined);
  }
  if (!result) return;
  const switches = $("#automata");
  if (JSON.stringify(result.automata) !== switches.dataset.names) {
    switches.dataset.names = JSON.stringify(result.automata);
    const box = (name) => make("input", { type: "checkbox", value: name, onchange: ({ target }) => switchFeatures([name], target.checked) });
    switches.replaceChildren(...result.automata.map((name) => make("label", {}, box(name), name)));
  }
  for (const box of $$("input", switches)) box.checked = !settings.off.includes(box.value);
});

on("start", (model) => {
  for (const limit of $$("[data-limit]")) {
    const name = limit.dataset.limit;
    const [box, number] = $$("input", limit);
    session.settings[name] = model[name];
    box.checked = model[name] !== null;
    number.value = model[name] ?? number.value;
    number.disabled = !box.checked;
    limit.addEventListener("change", () => {
      number.disabled = !box.checked;
      if (number.reportValidity()) change({ [name]: box.checked ? number.valueAsNumber : null });
    });
  }
});

on("model", (model) => ($("#scorer-switch").hidden = !model.scorer));
$("#scorer").addEventListener("change", ({ target }) => change({ scorer: target.checked }));
$("#unique").addEventListener("change", ({ target }) => change({ unique: target.checked }));
$("#k").addEventListener("change", ({ target }) => target.reportValidity() && change({ k: target.valueAsNumber }));
