// The pipeline as a command and as Python, and the weights as a file.

import { $, $$, download } from "./dom.js";
import { call, on, session } from "./session.js";

on("result", () => {
  const scripts = session.result?.scripts;
  for (const name of ["command", "python"]) $(`#${name}`).textContent = scripts?.[name] ?? "";
  const needed = { grammar: Boolean(scripts && session.settings.variant.grammar), weights: scripts?.reweighted };
  $("#needs").hidden = !needed.grammar && !needed.weights;
  for (const button of $$("#needs button")) {
    button.hidden = !needed[button.dataset.download];
    button.textContent = `Download ${session.original.files[button.dataset.download]}`;
  }
});

for (const button of $$("[data-copy]")) {
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText($(`#${button.dataset.copy}`).textContent + "\n");
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

for (const button of $$("[data-download=weights]")) {
  button.addEventListener("click", async () => {
    const answer = await call("weights", session.settings);
    if (answer.error) $("#problem").textContent = answer.error;
    else download(session.original.files.weights, answer.text);
  });
}
