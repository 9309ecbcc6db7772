// Why the translation that the user wanted lost. A verdict shows only while its sentence and wish are in their boxes.

import { Question } from "./api.js";
import { comparison, differences } from "./comparison.js";
import { $, make } from "./dom.js";
import { showText } from "./fields.js";
import { showFigure } from "./figure.js";
import { legible, ruleText } from "./notation.js";
import { result, settingsOf, shownResult } from "./questions.js";
import { draws, state, update } from "./state.js";

const box = $("#wanted-text");

const verdict = new Question("judge", (view) =>
  view.tab === "wanted" && view.asked && result.answer?.hypotheses
    ? { settings: settingsOf(view), part: view.part, wanted: view.wanted.trim(), width: state.width }
    : null,
);

box.addEventListener("input", () => update({ wanted: box.value }));
$("#wanted-form").addEventListener("submit", (event) => {
  event.preventDefault();
  update({ asked: true });
});
draws((view) => {
  showText(box, view.wanted);
  const isParagraph = shownResult()?.sentences.length > 1;
  box.placeholder = `Type the translation that you wanted${isParagraph ? ` for sentence ${view.part + 1}` : ""}`;
  $("#judging").hidden = !verdict.isPending;
});

/** The closest output above the wanted one, with the places where they part. */
function closest({ parting, missing }) {
  const marked = (side, tag) => parting.flatMap((part) => [make(part.output === part.wanted ? "span" : tag, {}, legible(part[side])), " "]);
  const lines = [
    make("span.note", {}, "Closest"),
    make("p#closest", { dir: "auto" }, ...marked("output", "del")),
    make("span.note", {}, "Yours"),
    make("p", { dir: "auto" }, ...marked("wanted", "ins")),
  ];
  const parts = [make("h4", {}, "The closest translation found that has one"), make("div.parting", {}, ...lines)];
  if (!missing.length) return parts;
  const heading = missing.length > 1 ? "These rules would give yours" : "This rule would give yours";
  return [...parts, make("h4", {}, heading), make("ul#missing", {}, ...missing.map((rule) => make("li", {}, ...ruleText(rule))))];
}

function explanation(answer) {
  if (answer.error) return [make("p.problem", {}, answer.error)];
  const parts = [make("h3", {}, answer.title), ...answer.reasons.map((reason) => make("p", {}, legible(reason)))];
  if (answer.remedy) parts.push(make("button", { type: "button", onclick: () => update({ limits: answer.remedy }) }, "Use these limits"));
  return answer.parting ? [...parts, ...closest(answer)] : parts;
}

draws(
  () => {
    const { answer } = verdict;
    $("#verdict").dataset.kind = answer?.kind ?? "";
    $("#verdict").replaceChildren(...(answer ? explanation(answer) : []));
    const rows = answer?.compared && differences(...answer.compared, (name) => answer.weights[name]);
    $("#contest").replaceChildren(...(rows ? [comparison(rows, answer.names)] : []));
    showFigure($("#wanted-figure"), answer?.drawing);
  },
  () => [verdict.answer],
);
