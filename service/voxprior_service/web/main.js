// Starts the page, and connects what happens in the window to its state.
import { forgetErrors, upload } from "./app/actions.js";
import { patch } from "./app/dom.js";
import { resetPlayer } from "./app/player.js";
import { poll, refresh, startFrame } from "./app/resources.js";
import { readRoute } from "./app/routes.js";
import { drawWith, redraw, state } from "./app/state.js";
import { shell } from "./views/shell.js";

const POLL_MS = 700;
const REFRESH_MS = 30_000;
const root = /** @type {HTMLElement} */ (document.getElementById("page"));

drawWith(() => {
  startFrame();
  patch(root, shell());
  document.title = `${root.querySelector("h1")?.textContent ?? "Loading"} · voxprior`;
});
setInterval(poll, POLL_MS);
setInterval(() => document.hidden || refresh(), REFRESH_MS);
addEventListener("focus", refresh);

addEventListener("hashchange", () => {
  state.route = readRoute();
  forgetErrors();
  resetPlayer();
  state.live?.stop();
  refresh();
  scrollTo(0, 0);
  root.querySelector("main")?.focus({ preventScroll: true });
});

addEventListener("beforeunload", (event) => {
  const unsent = [...state.actions.values()].some((action) => action.sent !== undefined);
  const drafted = [...state.drafts.values()].some((values) => values.audio?.length);
  if (unsent || drafted || state.microphone) event.preventDefault();
});

// The second half of a double click would press whatever the first half had put there.
addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && event.target instanceof Element && event.target.closest("button")) {
      event.preventDefault();
      event.stopPropagation();
    }
  },
  { capture: true },
);

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  if (!state.locked) for (const file of event.dataTransfer?.files ?? []) upload(file);
});

redraw();
