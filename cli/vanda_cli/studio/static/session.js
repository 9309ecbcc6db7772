// What the page has chosen and been told, and its calls to the server.

import { $ } from "./dom.js";

export const session = {
  /** The model of the command line, and the model in the present direction and with the present edits. */
  original: null,
  model: null,
  /** As `Settings` in messages.py. */
  settings: { variant: {}, sentence: "", weights: {}, off: [], scorer: true, k: 20, unique: true, photograph: null },
  result: null,
  /** Which derivation of the list is drawn. */
  rank: 0,
};

const events = new EventTarget();
export const on = (name, listener) => events.addEventListener(name, (event) => listener(event.detail));
export const tell = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));

let waiting = 0;

/** Resolves to the server's answer, which has `error` if it is a refusal. */
export async function call(action, request) {
  $("main").ariaBusy = ++waiting > 0;
  try {
    const body = request instanceof Blob ? request : JSON.stringify(request);
    const response = await fetch(`api/${action}`, { method: "POST", body });
    return response.ok || response.status === 422 ? await response.json() : { error: await response.text() };
  } catch {
    return { error: "Studio does not answer; is it still running?" };
  } finally {
    $("main").ariaBusy = --waiting > 0;
  }
}

/** Returns a function that asks for something. While one call is under way, only the newest request waits. */
export function newest(action, request, receive) {
  let asked = 0;
  let running = false;
  return async () => {
    asked++;
    if (running) return;
    running = true;
    let answer, sent, answered;
    do {
      answered = asked;
      sent = structuredClone(request());
      answer = sent && (await call(action, sent));
    } while (answered !== asked);
    running = false;
    receive(answer, sent);
  };
}

/** The width that a drawing may take. It shrinks a little before its words turn into columns. */
const width = () => Math.max(1, $("main").clientWidth - 40) / 0.85;

export const question = (more) => ({ settings: session.settings, rank: session.rank, width: width(), ...more });

export const translate = newest(
  "translate",
  () => (session.settings.sentence.trim() ? question({ rank: 0 }) : null),
  (answer) => {
    session.result = answer?.error ? null : answer;
    session.rank = 0;
    $("main").classList.toggle("derived", Boolean(answer?.hypotheses?.length));
    tell("result", answer);
  },
);

export function change(settings) {
  Object.assign(session.settings, settings);
  translate();
}

export function switchFeatures(names, isOn) {
  const others = session.settings.off.filter((name) => !names.includes(name));
  change({ off: isOn ? others : [...others, ...names] });
}

/** The weight of a feature as the page has set it. */
export function weightOf(name, defaults = session.result.weights) {
  const { off, weights } = session.settings;
  const own = (table) => (Object.hasOwn(table, name) ? table[name] : undefined);
  return off.includes(name) ? 0 : (own(weights) ?? own(defaults) ?? 0);
}
