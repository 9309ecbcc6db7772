// Uploads a photograph, and shows where each word looks in it.

import { call, Question } from "./api.js";
import { $, make, picture } from "./dom.js";
import { aboutDerivation } from "./questions.js";
import { draws, set, update } from "./state.js";

const CAPTIONS = { source: "Where each input word looks", target: "Each output word, through its alignment" };
const HINT = "With a photograph, a sentence and the visual scorer, this shows where each word looks.";
const file = $("#photograph-file");

const attention = new Question("attend", (view) => (view.tab === "seen" && view.photograph && view.scorer ? aboutDerivation(view) : null));

file.addEventListener("change", async () => {
  const [chosen] = file.files;
  if (!chosen) return;
  const { photograph, error } = await call("upload", chosen);
  file.value = "";
  if (error) set({ notice: `${chosen.name}: ${error}` });
  else update({ photograph });
});
$("#choose-photograph").addEventListener("click", () => file.click());
$("#no-photograph").addEventListener("click", () => update({ photograph: "" }));

draws((view, setup) => {
  $("#tab-photograph").hidden = !setup.scorer;
  $("#no-photograph").disabled = !view.photograph;
  $("#photograph-note").textContent = attention.answer?.error ?? (attention.answer ? "" : HINT);
});

/** Gives each word's panel a picture of its own, so that the panels flow like text and their labels never shrink. */
function flowing(svg) {
  const whole = picture(svg);
  const side = Number($("image", whole).getAttribute("width"));
  const panels = [...whole.querySelectorAll("g")].map((panel) => {
    const [word, share] = [...panel.querySelectorAll("text")].map((text) => text.parentNode.removeChild(text).textContent);
    const own = whole.cloneNode();
    own.setAttribute("viewBox", `0 0 ${side} ${side}`);
    own.append(...panel.children);
    return make("div.gaze", {}, make("bdi", {}, word), make("span.figure", {}, share), own);
  });
  whole.replaceChildren($("defs", whole));
  whole.classList.add("shared");
  return make("div.gazes", {}, whole, ...panels);
}

draws(
  () => {
    const { answer } = attention;
    const figure = ([side, caption]) => make("figure", {}, make("figcaption", {}, caption), flowing(answer[side]));
    $("#attention").replaceChildren(...(answer?.source ? Object.entries(CAPTIONS).map(figure) : []));
  },
  () => [attention.answer],
);
