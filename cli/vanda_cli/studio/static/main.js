// The sentence, its direction and the tabs. Each other part of the page listens for what concerns it.

import { $, $$, arrowKeys, debounced, fixed, make } from "./dom.js";
import { call, change, on, session, switchFeatures, tell } from "./session.js";
import "./derivation.js";
import "./editor.js";
import "./photograph.js";
import "./pipeline.js";
import "./ranking.js";
import "./scripts.js";
import "./wanted.js";

const sentence = $("#sentence");
const typed = debounced(submit, 250);

function submit() {
  typed.cancel();
  change({ sentence: sentence.value.replace(/[\r\n]+/g, " ").trim() });
}

sentence.addEventListener("input", typed);
sentence.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  submit();
});

on("result", (answer) => {
  const best = answer?.hypotheses?.[0];
  $("#translation").textContent = best?.output ?? "";
  $("#score").textContent = best ? fixed(best.score) : "";
  $("#problem").textContent = answer?.error ?? answer?.failure ?? "";
});

async function turn(source, target, text = sentence.value) {
  const { original, settings } = session;
  const variant = { grammar: settings.variant.grammar };
  if (source !== original.source || target !== original.target) Object.assign(variant, { source, target });
  const model = await call("describe", variant);
  if (model.error) {
    tell("model", session.model);
    $("#problem").textContent = model.error;
    return;
  }
  const wasTarget = session.model.target === original.target;
  settings.variant = variant;
  sentence.value = text;
  tell("model", model);
  // The language models are for the model's own output language.
  if (wasTarget !== (target === original.target)) switchFeatures(original.language_models, !wasTarget);
  submit();
}

on("model", (model) => {
  session.model = model;
  for (const side of ["source", "target"]) {
    $(`#${side}`).replaceChildren(...model.interpretations.map((name) => new Option(name, name)));
    $(`#${side}`).value = model[side];
  }
  $("#swap").disabled = model.source === model.target;
});

const swap = () => turn(session.model.target, session.model.source, session.result?.hypotheses[0]?.output);
$("#swap").addEventListener("click", swap);
$("#source").addEventListener("change", ({ target: { value } }) => {
  if (value === session.model.target) turn(value, session.model.source);
  else turn(value, session.model.target);
});
$("#target").addEventListener("change", ({ target: { value } }) => turn(session.model.source, value));

on("tab", (name) => {
  for (const tab of $$("[role=tab]")) {
    const panel = $(`#${tab.getAttribute("aria-controls")}`);
    panel.hidden = panel.id !== name;
    tab.ariaSelected = !panel.hidden;
    tab.tabIndex = panel.hidden ? -1 : 0;
  }
});
for (const tab of $$("[role=tab]")) {
  for (const event of ["click", "focus"]) tab.addEventListener(event, () => tell("tab", tab.getAttribute("aria-controls")));
}
arrowKeys($("[role=tablist]"), () => $$("[role=tab]:not([hidden])"), ["ArrowLeft", "ArrowRight"]);
tell("tab", "derivation");

$("#theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});

const original = await call("describe", {});
if (original.error) {
  $("#problem").textContent = original.error;
} else {
  session.original = original;
  document.title = `${original.name} · Vanda Studio`;
  $("#model-name").textContent = original.name;
  const examples = $("#examples");
  examples.hidden = original.examples.length < 2;
  examples.append(make("option", { hidden: true }, "Examples"), ...original.examples.map((line) => new Option(line, line)));
  examples.addEventListener("change", () => {
    turn(original.source, original.target, examples.value);
  });
  tell("start", original);
  tell("model", original);
  sentence.value ||= original.examples[0] ?? "";
  submit();
}
