// The view stands in the address, after the #, so that reload, Back and bookmarks bring it back.
// The server keeps the latest one for its next start.

import { call, Question } from "./api.js";
import { draws, FRESH, isSame, render, set, state } from "./state.js";

// Browsers refuse to change the address many times a second.
const REST_MILLISECONDS = 60;

const piped = (content, stream) => new Response(new Blob([content]).stream().pipeThrough(stream));

async function pack(text) {
  const bytes = new Uint8Array(await piped(text, new CompressionStream("deflate")).arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return piped(bytes, new DecompressionStream("deflate")).text();
}

const kindOf = (value) => Object.prototype.toString.call(value);

/** Short texts stand as they are, grammars are compressed, and the rest is JSON. */
function codec(name) {
  if (FRESH[name] === null) return { write: pack, read: unpack };
  if (typeof FRESH[name] === "string") return { write: String, read: String };
  const read = (text) => {
    const value = JSON.parse(text);
    if (kindOf(value) !== kindOf(FRESH[name])) throw new TypeError(name);
    return value;
  };
  return { write: JSON.stringify, read };
}

async function fragmentOf(view) {
  const fields = new URLSearchParams();
  for (const [name, value] of Object.entries(view)) {
    if (name === "sentence" || !isSame(value, FRESH[name])) fields.set(name, await codec(name).write(value));
  }
  return String(fields);
}

async function show(fragment, isRecalled = false) {
  const view = { ...FRESH, sentence: state.setup.examples[0] ?? "" };
  const fresh = { ...view };
  let notice = "";
  for (const [name, text] of new URLSearchParams(fragment)) {
    try {
      if (Object.hasOwn(FRESH, name)) view[name] = await codec(name).read(text);
    } catch {
      notice = `The address is damaged, so its part “${name}” is left out.`;
    }
  }
  set({ view, notice, isRecalled: isRecalled && !isSame(view, fresh), isReady: true });
}

const written = { view: null, fragment: "", isResting: false };

export const isAddressCurrent = () => written.view === state.view;

draws(async (view) => {
  if (written.isResting || isAddressCurrent()) return;
  written.isResting = true;
  const fragment = await fragmentOf(view);
  if (view === state.view) {
    Object.assign(written, { view, fragment });
    history.replaceState(null, "", `#${fragment}`);
    render();
    await new Promise((resolve) => setTimeout(resolve, REST_MILLISECONDS));
  }
  written.isResting = false;
  render();
});

new Question("keep", () => (state.isTouched && isAddressCurrent() ? { fragment: written.fragment } : null));

/** Shows the view of the address or, if it has none, that of last time. */
export async function openView() {
  addEventListener("hashchange", ({ newURL }) => {
    state.isTouched = true;
    show(new URL(newURL).hash.slice(1));
  });
  const own = location.hash.slice(1);
  await show(own || (await call("recall", {})).fragment, !own);
}
