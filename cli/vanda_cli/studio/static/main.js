// Starts the page. Its parts are drawn in the order of these imports.

import { openView } from "./address.js";
import { call } from "./api.js";
import { $, debounced } from "./dom.js";
import { render, set } from "./state.js";
import "./frame.js";
import "./translator.js";
import "./correction.js";
import "./completion.js";
import "./pipeline.js";
import "./paragraph.js";
import "./derivation.js";
import "./origins.js";
import "./ranking.js";
import "./weights.js";
import "./wanted.js";
import "./photograph.js";
import "./editor.js";
import "./scripts.js";

/** A drawing shrinks a little before its words turn into columns. */
const measure = () => set({ width: Math.max(1, $("main").clientWidth - 40) / 0.9 });
addEventListener("resize", debounced(measure, 200));
addEventListener("pageshow", render);
measure();

const setup = await call("start", {});
if (setup.error) {
  $("#notice").textContent = setup.error;
} else {
  set({ setup });
  await openView();
}
