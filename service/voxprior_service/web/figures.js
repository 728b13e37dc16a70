// Pictures of results.
import { element, shape } from "./dom.js";

const figure = (caption, body) => element("figure", {}, element("figcaption", {}, caption), body);
const timed = (...children) => element("div", { className: "timed" }, ...children);

export function spectrogram(title, url, input) {
  const image = element("img", { src: url, alt: `${title} spectrogram` });
  image.onload = () => URL.revokeObjectURL(url);
  return figure(`${title}, 0 to ${input.sample_rate / 2000} kHz`, timed(image));
}

export function timeline({ segments, input }, named) {
  const label = ({ speaker, channel }) =>
    (speaker ?? (named ? "someone else" : "speech")) + (channel === null ? "" : `, channel ${channel}`);
  const lanes = [...Map.groupBy(segments, label)].map(([name, turns], row) => {
    const lane = element("div", { className: "lane" });
    lane.style.setProperty("--hue", 170 + 77 * row);
    for (const { start, end } of turns) {
      const bar = element("i", { title: `${start.toFixed(1)} to ${end.toFixed(1)} s` });
      bar.style.left = `${(100 * start) / input.seconds}%`;
      bar.style.width = `${(100 * (end - start)) / input.seconds}%`;
      lane.append(bar);
    }
    lane.append(element("span", {}, name));
    return lane;
  });
  const caption = `Who speaks when, 0 to ${input.seconds.toFixed(1)} s`;
  return figure(caption, lanes.length ? timed(...lanes) : element("p", {}, "No speech."));
}

/** A line of decibels over `xs`, which run from 0 to 1. Null values leave gaps. */
function chart(caption, xs, decibels, ticks) {
  const known = decibels.filter((value) => value !== null);
  if (!known.length) return figure(caption, element("p", {}, "Digital silence."));
  const top = Math.ceil(Math.max(...known) / 10) * 10;
  const range = Math.min(80, Math.max(20, Math.ceil((top - Math.min(...known)) / 20) * 20));
  const x = (fraction) => 34 + 310 * fraction;
  const y = (value) => 8 + 100 * Math.min(1, (top - value) / range);
  const steps = decibels.map((value, i) =>
    value === null ? "" : `${decibels[i - 1] == null ? "M" : "L"}${x(xs[i]).toFixed(1)} ${y(value).toFixed(1)}`);
  const grid = [top, top - range / 2, top - range].flatMap((value) => [
    shape("line", { x1: x(0), x2: x(1), y1: y(value), y2: y(value) }),
    shape("text", { x: 29, y: y(value) + 4, "text-anchor": "end" }, value),
  ]);
  const labels = ticks.map(([at, text]) => shape("text", { x: x(at), y: 124, "text-anchor": "middle" }, text));
  const attributes = { viewBox: "0 0 364 130", role: "img", "aria-label": caption };
  return figure(caption, shape("svg", attributes, ...grid, ...labels, shape("path", { d: steps.join("") })));
}

export function noiseCharts({ frequencies, mean_psd_db, levels, input }) {
  const place = (hertz) => Math.log(hertz / frequencies[1]) / Math.log(frequencies.at(-1) / frequencies[1]);
  const decades = [100, 1000, 10000].filter((hertz) => place(hertz) <= 1).map((hertz) => [place(hertz), `${hertz} Hz`]);
  const moments = [0, 0.5, 1].map((at) => [at, `${(at * input.seconds).toFixed(at && input.seconds < 20 ? 1 : 0)} s`]);
  return element(
    "div",
    { className: "pair" },
    chart("Noise spectrum, dBFS/Hz", frequencies.slice(1).map(place), mean_psd_db.slice(1), decades),
    chart("Noise level, dBFS", levels.times.map((time) => Math.min(1, time / input.seconds)), levels.dbfs, moments),
  );
}

export function candidateTable(candidates) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const rows = candidates.map((c) => row("td", [c.speaker, c.score.toFixed(1), `${(100 * c.probability).toFixed(1)} %`]));
  return rows.length ? element("table", {}, row("th", ["Candidate", "Score", "Probability"]), ...rows) : "";
}
