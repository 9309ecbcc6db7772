// The pipeline as a command and as Python, and the weights as a file.

import { call } from "./api.js";
import { $, $$, download } from "./dom.js";
import { settingsOf, shownResult } from "./questions.js";
import { draws, set, state } from "./state.js";

draws(
  (view, setup) => {
    const scripts = shownResult()?.scripts;
    for (const name of ["command", "python"]) $(`#${name}`).textContent = scripts?.[name] ?? "";
    const needed = { grammar: scripts && view.grammar !== null, weights: scripts?.reweighted };
    $("#needs").hidden = !needed.grammar && !needed.weights;
    for (const button of $$("#needs button")) {
      button.hidden = !needed[button.dataset.download];
      button.textContent = `Download ${setup.files[button.dataset.download]}`;
    }
  },
  () => [shownResult()],
);

for (const button of $$("[data-copy]")) {
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText($(`#${button.dataset.copy}`).textContent + "\n");
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

for (const button of $$("[data-download=weights]")) {
  button.addEventListener("click", async () => {
    const { text, error } = await call("weights", settingsOf(state.view));
    if (error) set({ notice: error });
    else download(state.setup.files.weights, text);
  });
}
