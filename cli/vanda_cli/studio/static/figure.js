// A drawn derivation that can be pointed at, and played through.

import { $, $$, arrowKeys, make, picture } from "./dom.js";
import { player } from "./player.js";

const SMALLEST_SCALE = 0.85;
const MARGIN = 12;

/** Puts a `drawing` of the server, or nothing, into `holder`. With `choose(step)`, its rules can be clicked. */
export function showFigure(holder, drawing, choose = null) {
  holder.replaceChildren(...(drawing ? figure(drawing, choose) : []));
  loosen($$("text[textLength]", holder));
}

/** A drawing holds each text to its room. Here the font is known, so a text that fits is left as it is. */
function loosen(texts) {
  const rooms = texts.map((text) => text.getAttribute("textLength"));
  for (const text of texts) text.removeAttribute("textLength");
  const widths = texts.map((text) => text.getComputedTextLength());
  texts.forEach((text, index) => {
    // A text that is not on show has no width.
    if (!widths[index] || widths[index] > Number(rooms[index]) + 4) text.setAttribute("textLength", rooms[index]);
  });
}

/** Steps are in preorder, so a subtree is a run of them. Returns each one's parent, and where its run ends. */
function family(steps) {
  const [parents, ends] = [[-1], []];
  for (let node = steps.length - 1; node >= 0; node--) {
    const { children } = steps[node];
    ends[node] = children.length ? ends[children.at(-1)] : node + 1;
    for (const child of children) parents[child] = node;
  }
  return { parents, ends };
}

function panel(name, svg, caption, role) {
  const drawn = Object.assign(picture(svg), { role });
  const width = Number(drawn.getAttribute("width"));
  Object.assign(drawn.style, { minWidth: `${width * SMALLEST_SCALE}px`, maxWidth: `${width * 1.2}px` });
  const holder = make(`figure.${name}`, {}, make("figcaption", {}, caption), make("div.scroll", {}, drawn));
  holder.style.flex = `${width} 1 ${width * SMALLEST_SCALE}px`;
  return holder;
}

/** Scrolls as little as it takes to show the shapes below the player, or else their upper part. */
function bringIntoSight(shapes, controls) {
  const boxes = shapes.map((shape) => shape.getBoundingClientRect());
  const below = Math.max(...boxes.map((box) => box.bottom)) + MARGIN - innerHeight;
  const above = Math.min(...boxes.map((box) => box.top)) - MARGIN - controls.offsetHeight;
  scrollBy(0, Math.min(Math.max(0, below), above));
}

function makeChoosable(panels, choose) {
  const chooseAt = ({ target }) => {
    const shape = target.closest("[data-node]");
    if (shape) choose(Number(shape.dataset.node));
  };
  panels.classList.add("choosable");
  $(".tree figcaption", panels).append(". Click a rule to see the sentences that it came from.");
  panels.addEventListener("click", chooseAt);
  panels.addEventListener("keydown", (event) => event.key === "Enter" && chooseAt(event));
}

function figure({ images, tree, steps }, choose) {
  const { parents, ends } = family(steps);
  const panels = make("div.panels", {}, panel("images", images, "Images and word alignment", "img"), panel("tree", tree, "Derivation tree", "tree"));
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
  for (const event of ["pointerover", "focusin"]) panels.addEventListener(event, point);
  for (const event of ["pointerleave", "focusout"]) panels.addEventListener(event, () => light(null));

  const rules = $$(".rule", panels);
  const depths = [];
  rules.forEach((rule, node) => {
    depths[node] = node ? depths[parents[node]] + 1 : 1;
    Object.assign(rule, { role: "treeitem", ariaLevel: depths[node], tabIndex: node ? -1 : 0 });
  });
  arrowKeys(panels, () => rules, ["ArrowUp", "ArrowDown"]);

  if (choose) makeChoosable(panels, choose);

  function reveal(done) {
    for (const [shape, node] of shapes) {
      // A state shows as soon as the rule above it is applied.
      shape.classList.toggle("later", (shape.matches(".state") ? parents[node] : node) >= done);
      shape.classList.toggle("latest", node === done - 1 && done < steps.length);
    }
    const whole = $(".images svg", panels);
    const fits = whole.getBoundingClientRect().height + controls.offsetHeight + 2 * MARGIN <= innerHeight;
    const latest = $$(".images .word.latest", panels);
    bringIntoSight(fits || done === 0 ? [whole] : latest, controls);
  }
  const controls = player(steps, reveal);
  return [controls, panels];
}
