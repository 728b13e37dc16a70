// Lanes over one time axis. A click, or the arrow keys, move the clock.
import { h } from "../app/dom.js";
import { talkersOf, whoIs } from "../app/names.js";
import { seek } from "../app/player.js";
import { state } from "../app/state.js";
import { clock } from "../app/words.js";

const STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600];
const MOST_TICKS = 6;
export const COLOURS = 8;
/** @type {WeakMap<Segment[], Map<string, string>>} */
const outlines = new WeakMap(); // the page is drawn many times a second while it plays

/** @param {number} seconds @param {View} lanes @param {boolean} seekable */
export function timeline(seconds, lanes, seekable) {
  const { time } = state.player;
  const at = (/** @type {number} */ own) => ({ left: `${Math.min(100, (100 * own) / seconds)}%` });
  const step = STEPS.find((own) => seconds / own <= MOST_TICKS) ?? seconds;
  const ticks = Array.from({ length: Math.ceil((0.9 * seconds) / step) }, (_, n) => n * step);
  const slider = {
    type: "range",
    max: seconds,
    step: "any",
    value: String(time),
    "aria-label": "Position",
    "aria-valuetext": clock(time),
    oninput: (/** @type {any} */ event) => seek(event.target.valueAsNumber),
  };
  return h(
    "div.timeline",
    {},
    lanes,
    h(
      "div.axis",
      {},
      ticks.map((tick) => h("span", { style: at(tick) }, clock(tick))),
    ),
    seekable && [h("div.cursor", { style: at(time) }), h("input", slider)],
  );
}

/** @param {Job} job */
export function lanesOf(job) {
  const { segments, keep, input } = job.result;
  const talkers = talkersOf(job);
  const lanes = keep
    ? [...outlinesOf(keep.kept, "Kept"), ...outlinesOf(keep.removed, "Removed")]
    : [...outlinesOf(segments ?? [], "Speech")];
  return lanes.map(([lane, d], number) => {
    const talker = talkers.find((own) => own.talker === lane);
    const plain = job.kind === "verify" ? "The voice that matched" : lane;
    const view = { viewBox: `0 0 ${input.seconds} 1`, preserveAspectRatio: "none" };
    return h(
      `div.lane.colour${(talker ? talkers.indexOf(talker) : number) % COLOURS}`,
      { key: lane },
      h("span", {}, talker ? whoIs(job, talker).name : plain),
      h("svg", { ...view, "aria-hidden": true }, h("path", { d })),
    );
  });
}

/** @param {Segment[]} segments @param {string} name */
function outlinesOf(segments, name) {
  const known = outlines.get(segments);
  if (known) return known;
  /** @type {Map<string, string>} */
  const found = new Map();
  for (const { start, end, talker, channel } of segments) {
    const lane = talker ?? (channel === null ? name : `${name} on side ${channel + 1}`);
    found.set(lane, `${found.get(lane) ?? ""}M${start} 0H${end}V1H${start}z`);
  }
  outlines.set(segments, found);
  return found;
}
