// The header, the tabs and the notices.

import { isAddressCurrent } from "./address.js";
import { isWaiting, offlineError } from "./api.js";
import { $, $$, arrowKeys, make } from "./dom.js";
import { shownResult } from "./questions.js";
import { draws, state, update } from "./state.js";

const panelOf = (tab) => tab.getAttribute("aria-controls");

for (const tab of $$("[role=tab]")) {
  for (const event of ["click", "focus"]) tab.addEventListener(event, () => update({ tab: panelOf(tab) }));
}
arrowKeys($("[role=tablist]"), () => $$("[role=tab]:not([hidden])"), ["ArrowLeft", "ArrowRight"]);

$("#theme").addEventListener("click", () => {
  const { theme } = state.view;
  const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  update({ theme: isDark ? "light" : "dark" });
});

$("#examples").addEventListener("change", ({ target }) => {
  update({ sentence: target.value, direction: [] });
  target.selectedIndex = 0;
});

draws(
  (_, { name, examples }) => {
    document.title = `${name} · Vanda Studio`;
    $("#model-name").textContent = name;
    $("#examples").hidden = examples.length < 2;
    $("#examples").replaceChildren(make("option", { hidden: true }, "Examples"), ...examples.map((line) => new Option(line, line)));
  },
  () => [state.setup],
);

draws((view) => {
  document.documentElement.style.colorScheme = view.theme;
  $("main").ariaBusy = isWaiting() || state.isTeaching || !isAddressCurrent();
  $("main").classList.toggle("derived", shownResult()?.hypotheses.length > 0);
  $("#notice").textContent = offlineError() ?? state.notice;
  $("#news").textContent = state.news;
  $("#recalled").hidden = !state.isRecalled || state.isTouched;
  for (const tab of $$("[role=tab]")) {
    const isOpen = panelOf(tab) === view.tab;
    $(`#${panelOf(tab)}`).hidden = !isOpen;
    Object.assign(tab, { ariaSelected: isOpen, tabIndex: isOpen ? 0 : -1 });
  }
});
