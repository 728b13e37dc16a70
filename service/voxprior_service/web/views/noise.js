// A noise job's levels and charts.
import { h } from "../app/dom.js";
import { clock, level } from "../app/words.js";
import { card, facts, table } from "./parts.js";

const RANGE_DB = 80;
const HERTZ = [63, 250, 1000, 4000, 16_000];
/** @type {WeakMap<object, View>} */
const drawn = new WeakMap();

/** @param {any} result */
export function noiseFigures(result) {
  if (!drawn.has(result)) drawn.set(result, result.level_dbfs !== null && figures(result));
  return drawn.get(result);
}

/** @param {any} result */
function figures(result) {
  const { levels, frequencies, octaves, input } = result;
  const unit = result.full_scale_spl === null ? "dBFS" : "dB SPL";
  const span = Math.log(frequencies.at(-1) / frequencies[1]);
  const place = (/** @type {number} */ hertz) => Math.log(hertz / frequencies[1]) / span;
  const named = (/** @type {number} */ hertz) =>
    hertz < 1000 ? `${hertz} Hz` : `${hertz / 1000} kHz`;
  return card(
    "The noise",
    h("p.help", {}, `A-weighted, in ${unit}.`),
    facts([
      ["On average (LAeq)", level(result.level_a)],
      ["At its louder moments (L10)", level(result.l10)],
      ["Usually (L50)", level(result.l50)],
      ["In the background (L90)", level(result.l90)],
    ]),
    chart(
      "Level over time, unweighted, in dBFS",
      levels.times.map((/** @type {number} */ time) => time / input.seconds),
      levels.dbfs,
      [0, 0.25, 0.5, 0.75].map((share) => [share, clock(share * input.seconds)]),
    ),
    chart(
      "Spectrum, in dBFS/Hz",
      frequencies.slice(1).map(place),
      result.mean_psd_db.slice(1),
      HERTZ.filter((hertz) => place(hertz) < 0.9).map((hertz) => [place(hertz), named(hertz)]),
    ),
    table(
      ["Octave", `Level in ${unit}`],
      octaves.map((/** @type {any} */ band) => [named(band.frequency), level(band.level)]),
    ),
  );
}

/**
 * Places run from 0 to 1. Silence has no level, and leaves a gap.
 * @param {string} title @param {number[]} places @param {(number | null)[]} values
 * @param {[number, string][]} ticks
 */
function chart(title, places, values, ticks) {
  const known = values.filter((value) => value !== null);
  const top = 10 * Math.ceil(Math.max(...known) / 10 + 0.01);
  const bottom = Math.max(10 * Math.floor(Math.min(...known) / 10), top - RANGE_DB);
  const d = values.map((value, n) => {
    const drawing = n > 0 && values[n - 1] !== null;
    return value === null
      ? ""
      : `${drawing ? "L" : "M"}${places[n]} ${top - Math.max(value, bottom)}`;
  });
  const view = { viewBox: `0 0 1 ${top - bottom}`, preserveAspectRatio: "none" };
  return h(
    "figure.chart",
    {},
    h("figcaption", {}, title),
    h(
      "div.scale",
      {},
      [top, (top + bottom) / 2, bottom].map((value) => h("span", {}, `${value}`.replace("-", "−"))),
    ),
    h("svg", { ...view, role: "img", "aria-label": title }, h("path", { d: d.join("") })),
    h(
      "div.axis",
      {},
      ticks.map(([at, text]) => h("span", { style: { left: `${100 * at}%` } }, text)),
    ),
  );
}
