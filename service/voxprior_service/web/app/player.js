// One clock for the deck's media. The sound that is heard leads, and the others follow it muted.
import { change, redraw, state } from "./state.js";

const TICK_MS = 80;
const CLOSE_SECONDS = 0.02;
const FAR_SECONDS = 0.5;
let ticker = 0;

function media() {
  return /** @type {HTMLMediaElement[]} */ ([...document.querySelectorAll(".deck [data-synced]")]);
}

export function play() {
  if (media().some((each) => !each.muted && each.ended)) seek(0);
  change(state.player, { playing: true, clip: "" });
  clearInterval(ticker);
  ticker = setInterval(tick, TICK_MS);
  tick();
}

export function pause() {
  clearInterval(ticker);
  for (const each of media()) each.pause();
  change(state.player, { playing: false });
}

/** @param {number} time */
export function seek(time) {
  for (const each of media()) each.currentTime = time;
  change(state.player, { time });
}

/**
 * For media that arrives after the clock has moved.
 * @param {Event} event
 */
export function join(event) {
  /** @type {HTMLMediaElement} */ (event.target).currentTime = state.player.time;
}

/** @param {string} path */
export function markBroken(path) {
  state.player.broken.add(path);
  redraw();
}

export function resetPlayer() {
  pause();
  seek(0);
  change(state.player, { after: true, clip: "", broken: new Set() });
}

function tick() {
  const leader = media().find((each) => !each.muted);
  if (!leader || leader.ended) return pause();
  for (const each of media().filter((it) => !it.ended && !it.error)) {
    if (each.paused) each.play().catch(() => {}); // `onerror` reports what cannot be played
    const lag = leader.currentTime - each.currentTime;
    if (Math.abs(lag) > FAR_SECONDS && !each.seeking) each.currentTime = leader.currentTime;
    const rate = Math.abs(lag) < CLOSE_SECONDS ? 1 : lag > 0 ? 1.15 : 0.85;
    if (each.playbackRate !== rate) each.playbackRate = rate;
  }
  if (leader.readyState) change(state.player, { time: leader.currentTime });
}
