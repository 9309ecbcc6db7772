// Uploads a photograph, and shows where each word looks in it.

import { $, make, picture } from "./dom.js";
import { call, change, newest, on, question, session } from "./session.js";

const CAPTIONS = { source: "Where each input word looks", target: "Each output word, through its alignment" };
const file = $("#photograph-file");
const note = $("#photograph-note");

const attend = newest(
  "attend",
  () => {
    const { settings, model, result } = session;
    return settings.photograph && settings.scorer && model.scorer && result?.hypotheses.length ? question() : null;
  },
  (answer) => {
    note.textContent = answer?.error ?? (answer ? "" : "With a photograph, a sentence and the visual scorer, this shows where each word looks.");
    const panel = ([side, caption]) => make("figure", {}, make("figcaption", {}, caption), picture(answer[side]));
    $("#attention").replaceChildren(...(answer?.source ? Object.entries(CAPTIONS).map(panel) : []));
  },
);

function use(photograph) {
  $("#no-photograph").disabled = !photograph;
  if (!photograph) file.value = "";
  change({ photograph });
}

file.addEventListener("change", async () => {
  if (!file.files.length) return use(null);
  const answer = await call("upload", file.files[0]);
  if (!answer.error) return use(answer.photograph);
  note.textContent = `${file.files[0].name}: ${answer.error}`;
  file.value = "";
});
$("#no-photograph").addEventListener("click", () => use(null));

on("start", (model) => ($("#tab-photograph").hidden = !model.scorer));
on("result", attend);
on("rank", attend);
