// All that the page knows. Every view is drawn from it, and from nothing else.
import { readRoute } from "./routes.js";

/** @type {State} */
export const state = {
  key: sessionStorage.getItem("apiKey"),
  locked: false,
  route: readRoute(),
  resources: new Map(),
  drafts: new Map(),
  actions: new Map(),
  microphone: null,
  live: null,
  player: { time: 0, playing: false, after: true, clip: "", broken: new Set() },
};

let draw = () => {};
let due = false;

/** @param {() => void} painter */
export function drawWith(painter) {
  draw = painter;
}

export function redraw() {
  if (due) return;
  due = true;
  queueMicrotask(() => {
    due = false;
    draw();
  });
}

/**
 * What has been typed or chosen in a form.
 * @param {string} name
 */
export function draft(name) {
  const values = state.drafts.get(name) ?? {};
  state.drafts.set(name, values);
  return values;
}

/** @template {object} Part @param {Part} part @param {Partial<Part>} changes */
export function change(part, changes) {
  Object.assign(part, changes);
  redraw();
}
