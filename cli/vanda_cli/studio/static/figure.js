// A drawn derivation that can be pointed at, and played through step by step.

import { $, $$, arrowKeys, make, picture } from "./dom.js";

const SECONDS_A_STEP = 1.1;
const SMALLEST_SCALE = 0.75;

/** Returns an element for a `drawing` of the server. Its steps are in preorder, so a subtree is a run of them. */
export function figure({ images, tree, steps }) {
  const parents = [-1];
  const ends = [];
  for (let node = steps.length - 1; node >= 0; node--) {
    const { children } = steps[node];
    ends[node] = children.length ? ends[children.at(-1)] : node + 1;
    for (const child of children) parents[child] = node;
  }

  const panel = (name, svg, caption) => {
    const drawn = picture(svg);
    const width = Number(drawn.getAttribute("width"));
    drawn.style.minWidth = `${width * SMALLEST_SCALE}px`;
    const holder = make(`figure.${name}`, {}, make("figcaption", {}, caption), make("div.scroll", {}, drawn));
    holder.style.flex = `${width} 1 ${width * 0.8}px`;
    drawn.style.maxWidth = `${width * 1.2}px`;
    return holder;
  };
  const panels = make("div.panels", {}, panel("images", images, "Images and word alignment"), panel("tree", tree, "Derivation tree"));
  const shapes = $$("[data-node]", panels).map((shape) => [shape, Number(shape.dataset.node)]);

  function light(top) {
    panels.classList.toggle("pointing", top !== null);
    for (const [shape, node] of shapes) {
      shape.classList.toggle("lit", top !== null && top <= node && node < ends[top]);
      shape.classList.toggle("own", node === top);
    }
  }
  function point({ target }) {
    const shape = target.closest("[data-node]");
    light(shape && Number(shape.dataset.node));
  }
  panels.addEventListener("pointerover", point);
  panels.addEventListener("focusin", point);
  for (const event of ["pointerleave", "focusout"]) panels.addEventListener(event, () => light(null));

  const rules = $$(".rule", panels);
  $(".tree svg", panels).role = "tree";
  $(".images svg", panels).role = "img";
  const depths = [];
  rules.forEach((rule, node) => {
    depths[node] = node ? depths[parents[node]] + 1 : 1;
    Object.assign(rule, { role: "treeitem", ariaLevel: depths[node], tabIndex: node ? -1 : 0 });
  });
  arrowKeys(panels, () => rules, ["ArrowUp", "ArrowDown"]);

  function reveal(done) {
    for (const [shape, node] of shapes) {
      // A state shows as soon as the rule above it is applied.
      shape.classList.toggle("later", (shape.matches(".state") ? parents[node] : node) >= done);
      shape.classList.toggle("latest", node === done - 1 && done < steps.length);
    }
  }
  return make("div.figure-of-derivation", {}, ...player(steps, reveal), panels);
}

/** The line of the synchronous derivation after some steps. */
function form(steps, done) {
  const open = (node) => node >= done;
  const numbers = new Map();
  function spell(node, side, fresh) {
    if (open(node)) {
      if (!numbers.has(node)) numbers.set(node, numbers.size + 1);
      return [make(fresh ? "b.fresh" : "b", {}, steps[node].state, make("sub", {}, numbers.get(node)))];
    }
    const isLatest = node === done - 1;
    return steps[node].images[side].flatMap(([text, , child]) =>
      child === null ? [isLatest ? make("span.fresh", {}, text) : text] : spell(steps[node].children[child], side, isLatest),
    );
  }
  const sides = steps[0].images.map((_, side) => make("span", { dir: "auto" }, ...spell(0, side, false)));
  const arrow = make("span.arrow", {}, ...(done ? ["⟹", make("sub", {}, steps[done - 1].label)] : []));
  const parts = sides.flatMap((side) => [make("span.mark", {}, " | "), side]).slice(1);
  return make("li", {}, arrow, make("span", {}, make("span.mark", {}, "⟨"), ...parts, make("span.mark", {}, "⟩")));
}

function player(steps, reveal) {
  const forms = make("ol.forms.scroll", { hidden: true, ariaLabel: "Synchronous derivation", tabIndex: 0 });
  const slider = make("input", { type: "range", min: 0, max: steps.length, value: steps.length, ariaLabel: "Step" });
  const position = make("span.figure", {}, `${steps.length} steps`);
  const button = (text, ariaLabel, onclick) => make("button", { type: "button", ariaLabel, onclick }, text);
  const play = button("Play", null, () => (timer ? pause() : start()));
  let timer = null;

  function show(done) {
    slider.value = done;
    done = slider.valueAsNumber;
    while (forms.children.length > done + 1) forms.lastChild.remove();
    while (forms.children.length <= done) forms.append(form(steps, forms.children.length));
    forms.hidden = false;
    forms.scrollTop = forms.scrollHeight;
    position.textContent = `step ${done} of ${steps.length}`;
    reveal(done);
  }
  function pause() {
    clearInterval(timer);
    timer = null;
    play.textContent = "Play";
  }
  function start() {
    show(slider.valueAsNumber === steps.length ? 0 : slider.valueAsNumber + 1);
    play.textContent = "Pause";
    timer = setInterval(() => {
      show(slider.valueAsNumber + 1);
      if (slider.valueAsNumber === steps.length || !slider.isConnected) pause();
    }, SECONDS_A_STEP * 1000);
  }
  const move = (by) => () => {
    pause();
    show(slider.valueAsNumber + by);
  };
  slider.addEventListener("input", move(0));
  play.classList.add("primary");
  return [make("div.bar.player", {}, play, button("‹", "Step back", move(-1)), slider, button("›", "Step forward", move(1)), position), forms];
}
