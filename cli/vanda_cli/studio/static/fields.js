// Fields that show what is in use.

import { render, set, state } from "./state.js";

/** Setting an equal value would move the caret. */
export function showText(field, text) {
  if (field.value !== text) field.value = text;
}

const beingTyped = new WeakSet();

export function showNumber(field, value) {
  if (!beingTyped.has(field)) showText(field, String(value));
}

/** Calls `use` with each number that is entered. For one past the `limit`, the field goes back to the one in use. */
export function onNumber(field, limit, use) {
  field.addEventListener("input", () => beingTyped.add(field), { capture: true });
  for (const event of ["change", "blur"]) {
    field.addEventListener(event, () => {
      if (!beingTyped.delete(field)) return;
      if (field.validity.valid) return use(field.valueAsNumber);
      render();
      set({ notice: `${state.setup.limits_in_words[limit]} ${field.value} stays in use.` });
    });
  }
}
