// The one state that the page is drawn from. Controls call `update`; only the functions given to `draws` touch the page.

/** All that the user has typed or chosen. The address holds it too. */
export const FRESH = Object.freeze({
  sentence: "",
  /** The source and the target, or nothing for the model's own. */
  direction: [],
  /** The edited grammar that is in use, a newer text that is not, and the fingerprint of the file behind them. */
  grammar: null,
  draft: null,
  base: "",
  /** The limits and weights that differ from the model's, and the features that are switched off. */
  limits: {},
  weights: {},
  off: [],
  scorer: true,
  photograph: "",
  k: 20,
  unique: true,
  tab: "derivation",
  /** Which sentence of a paragraph is drawn or asked about. */
  part: 0,
  /** Which derivation of the list is drawn, and the two that were chosen as A and B. */
  rank: 0,
  compared: [],
  /** The step of the drawn derivation whose corpus sentences are shown, or -1. */
  step: -1,
  /** The `text` of an edited translation, its `sentence`, and up to which character it has been `typed`. */
  correction: {},
  wanted: "",
  asked: false,
  theme: "",
});

export const state = {
  view: FRESH,
  /** What the server said of the model at the start. */
  setup: null,
  isReady: false,
  /** What went wrong, or right, with the last thing that the user did. */
  notice: "",
  news: "",
  /** How often the page has taught the model. Answers from before are out of date. */
  lessons: 0,
  isTeaching: false,
  /** Whether the view is the one from last time, and whether the user has changed it since the page opened. */
  isRecalled: false,
  isTouched: false,
  /** While the user types or drags, the server is not asked. */
  isPaused: false,
  /** The width that a drawing may take. */
  width: 0,
};

const INPUT = ["sentence", "direction", "grammar", "scorer", "photograph"];
const SETTINGS = [...INPUT, "limits", "weights", "off", "k", "unique"];
/** Choices that lose their meaning when any of some others changes. */
const DEPENDENT = {
  rank: SETTINGS,
  step: [...SETTINGS, "rank", "part"],
  part: ["sentence", "direction"],
  compared: INPUT,
  asked: ["sentence", "direction", "part", "wanted"],
};

export const isSame = (one, other) => one === other || JSON.stringify(one) === JSON.stringify(other);

let pauseTimer;

/** Changes the view. With a pause in milliseconds, the server is asked only if no further change follows by then. */
export function update(changes, pause = 0) {
  const isChanged = (name) => name in changes && !isSame(changes[name], state.view[name]);
  const outdated = Object.keys(DEPENDENT).filter((name) => DEPENDENT[name].some(isChanged));
  const view = { ...state.view, ...Object.fromEntries(outdated.map((name) => [name, FRESH[name]])), ...changes };
  clearTimeout(pauseTimer);
  if (pause) pauseTimer = setTimeout(() => set({ isPaused: false }), pause);
  set({ view, notice: "", news: "", isTouched: true, isPaused: pause > 0 });
}

/** Changes the rest of the state. */
export function set(changes) {
  Object.assign(state, changes);
  render();
}

const drawers = [];

/** Calls `draw(view, setup)` after each change of the state or, given `needs`, after each change of what that lists. */
export function draws(draw, needs = null) {
  let last;
  drawers.push(() => {
    const now = needs?.(state.view);
    if (now && last && now.every((each, index) => each === last[index])) return;
    last = now;
    draw(state.view, state.setup);
  });
}

let isRendering = false;
let isDirty = false;

export function render() {
  isDirty = true;
  if (isRendering || !state.isReady) return;
  isRendering = true;
  try {
    while (isDirty) {
      isDirty = false;
      for (const drawer of drawers) drawer();
    }
  } finally {
    isRendering = false;
  }
}
