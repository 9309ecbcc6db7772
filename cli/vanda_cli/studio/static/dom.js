// Small helpers. Text reaches the page only as text nodes, never as markup.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

/** Makes an element: make("td.text", {title: "x"}, "words"), or make("p#name"). */
export function make(name, properties = {}, ...children) {
  const [head, ...classes] = name.split(".");
  const [tag, id] = head.split("#");
  const element = Object.assign(document.createElement(tag), id ? { id } : {}, properties);
  element.classList.add(...classes);
  element.append(...children);
  return element;
}

export const picture = (svg) => new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;

export const fixed = (value) => (Math.abs(value) < 5e-4 ? 0 : value).toFixed(3).replace("-", "−");

export const percent = (share) => `${Math.round(100 * share)}%`;

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${String(count) === "1" ? "" : "s"}`;

export function debounced(action, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Makes a group of items one stop of the Tab key, within which the arrow keys move. */
export function arrowKeys(group, items, [back, forth]) {
  group.addEventListener("keydown", (event) => {
    const all = items();
    const at = all.indexOf(document.activeElement);
    const next = all[{ [back]: at - 1, [forth]: at + 1, Home: 0, End: all.length - 1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    for (const item of all) item.tabIndex = item === next ? 0 : -1;
    next.focus();
  });
}
