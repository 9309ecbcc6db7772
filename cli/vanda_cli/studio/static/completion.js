// Offers the best translation that begins with what has been typed, up to the caret.

import { Question } from "./api.js";
import { $, make } from "./dom.js";
import { model, settingsOf } from "./questions.js";
import { draws, state } from "./state.js";

const box = $("#correction");

const prefixOf = ({ correction, sentence }) => (correction.sentence === sentence ? correction.text.slice(0, correction.typed) : "");

const completion = new Question("complete", (view) =>
  model.answer?.completes && prefixOf(view) ? { settings: settingsOf(view), wanted: prefixOf(view) } : null,
);

/** What would follow the caret, unless it is there already. The last offer stands while the user types along it. */
function offer(view) {
  const [prefix, text] = [prefixOf(view), completion.last?.text];
  const holds = prefix && text?.startsWith(prefix) && completion.request.settings.sentence === settingsOf(view).sentence;
  return holds && text !== view.correction.text ? text.slice(prefix.length) : "";
}

/** The browser's own command does it, so that Undo works. */
function accept() {
  const rest = offer(state.view);
  box.focus();
  box.setSelectionRange(state.view.correction.typed, box.value.length);
  document.execCommand("insertText", false, rest);
}

$("#completion").addEventListener("click", accept);
box.addEventListener("keydown", (event) => {
  if (event.key !== "Tab" || event.shiftKey || event.isComposing || !offer(state.view)) return;
  event.preventDefault();
  accept();
});

draws(
  (view) => {
    const parts = [make("bdi", {}, make("span.note", {}, prefixOf(view)), offer(view)), make("kbd", {}, "Tab")];
    $("#completion").replaceChildren(...(offer(view) ? parts : []));
    $("#completion").disabled = !offer(view);
  },
  (view) => [offer(view), prefixOf(view)],
);
