// Why the translation that the user wanted lost.

import { comparison, differences } from "./comparison.js";
import { $, make } from "./dom.js";
import { figure } from "./figure.js";
import { newest, on, question, session } from "./session.js";

let wanted = "";
let sentence = "";

const judge = newest(
  "judge",
  () => (wanted && session.result && sentence === session.settings.sentence ? question({ wanted }) : null),
  (answer) => {
    $("#verdict").replaceChildren();
    $("#evidence").replaceChildren();
    $("#verdict").dataset.kind = answer?.kind ?? "";
    if (!answer) return;
    if (answer.error) return $("#verdict").append(make("p.problem", {}, answer.error));
    $("#verdict").append(make("h3", {}, answer.title), ...answer.reasons.map((reason) => make("p", {}, reason)));
    if (answer.best && answer.wanted && answer.kind !== "won") {
      const rows = differences(answer.best, answer.wanted, (name) => answer.weights[name]);
      $("#evidence").append(comparison(rows, ["Chosen", "Wanted"]));
    }
    if (answer.drawing) $("#evidence").append(figure(answer.drawing));
  },
);

$("#wanted-form").addEventListener("submit", (event) => {
  event.preventDefault();
  wanted = $("#wanted-text").value.trim();
  sentence = session.settings.sentence;
  judge();
});

// The verdict follows the settings, but is worked out only while it can be seen.
let stale = false;
on("result", () => {
  stale = $("#wanted").hidden;
  if (!stale) judge();
});
on("tab", (name) => {
  if (name !== "wanted" || !stale) return;
  stale = false;
  judge();
});
