// The figures and files of a job that succeeded.
import { save } from "../app/actions.js";
import { h } from "../app/dom.js";
import { nameOf, speakerOf, talkersOf, whoIs } from "../app/names.js";
import { play, seek } from "../app/player.js";
import { personPage } from "../app/routes.js";
import { change, draft } from "../app/state.js";
import { bytes, clock, duration, level, percent, stemOf, titleOf } from "../app/words.js";
import { noiseFigures } from "./noise.js";
import { button, card, facts, saver, table } from "./parts.js";

const TURNS_AT_ONCE = 50;
const FILES = [
  ["rttm", "Turns (RTTM)", ".rttm"],
  ["plot", "Picture (PNG)", ".png"],
  ["psd", "Noise spectra (NumPy)", "-psd.npz"],
  ["posteriors", "Probabilities (NumPy)", "-posteriors.npz"],
];

/**
 * What they came for.
 * @param {Job} job
 */
export function highlights(job) {
  const { output, id } = job.result;
  if (job.kind === "enrol") {
    return speakerOf(id) && h("a.button", { href: personPage(id) }, "See their samples");
  }
  if (job.links.original) return saver("Download", job.links.original, titleOf(job));
  if (!output) return null;
  const text = `Download ${output.format.toUpperCase()}, ${bytes(output.bytes)}`;
  return saver(text, job.links.audio, `${stemOf(job)}-enhanced.${output.format}`, "primary");
}

/** @param {Job} job */
export function details(job) {
  const { result } = job;
  const scores = (result.identification ?? result).candidates ?? [];
  const asJson = () => save(new Blob([JSON.stringify(result, null, 2)]), `${stemOf(job)}.json`);
  const files = FILES.map(
    ([link, text, ending]) => job.links[link] && saver(text, job.links[link], stemOf(job) + ending),
  );
  return [
    job.kind === "noise" && noiseFigures(result),
    scores.length > 0 && matches(scores, talkersOf(job).length > 1),
    result.segments?.length > 0 && turns(job),
    card(
      "Details",
      facts(factsOf(result)),
      job.kind !== "recording" && h("div.buttons", {}, button("Result (JSON)", asJson), files),
    ),
  ];
}

/** @param {any} result @returns {[string, string][]} */
function factsOf({ input, output, snr_db, keep, ...rest }) {
  const { score, threshold } = keep ?? rest;
  const layout = ["Mono", "Stereo"][input.channels - 1] ?? `${input.channels} channels`;
  /** @type {[string, number | null | undefined, string?][]} */
  const levels = [
    ["Speech above the noise, as recorded", snr_db, "dB"],
    ["Loudness", output?.loudness, "LUFS"],
    ["True peak", output?.true_peak, "dBTP"],
    ["Score", score],
    ["Score that a match needs", threshold],
  ];
  return [
    ["Length", duration(input.seconds)],
    ["Sound", `${layout}, ${input.sample_rate / 1000} kHz`],
    ...levels.flatMap(([name, value, unit]) =>
      typeof value === "number"
        ? [/** @type {[string, string]} */ ([name, level(value, unit)])]
        : [],
    ),
  ];
}

/** @param {{speaker: string, score: number, probability: number}[]} scores @param {boolean} many */
function matches(scores, many) {
  const rows = scores.map((it) => [nameOf(it.speaker), level(it.score), percent(it.probability)]);
  return card(
    many ? "Best matches for the main voice" : "Best matches",
    table(["Person", "Score", "Probability"], rows),
  );
}

/** @param {Job} job */
function turns(job) {
  /** @type {Segment[]} */
  const segments = job.result.segments;
  const paging = draft(`turns ${job.id}`);
  const first = paging.first ?? 0;
  const names = new Map(talkersOf(job).map((it) => [it.talker, whoIs(job, it).name]));
  const rows = segments.slice(first, first + TURNS_AT_ONCE).map(({ start, end, talker }) => {
    const listen = () => {
      seek(start);
      play();
    };
    const from = button(clock(start), listen, {
      class: "link",
      label: `Play from ${clock(start)}`,
    });
    return [from, duration(end - start), names.get(talker ?? "") ?? "Speech"];
  });
  const move = (/** @type {string} */ text, /** @type {number} */ to) =>
    to >= 0 &&
    to < segments.length &&
    button(text, () => change(paging, { first: to }), { key: text });
  return h(
    "details.card",
    {},
    h("summary", {}, `${names.size ? "Turns" : "Parts with speech"} (${segments.length})`),
    table(["From", "Length", "Who"], rows),
    h(
      "div.buttons",
      {},
      move("Earlier", first - TURNS_AT_ONCE),
      move("Later", first + TURNS_AT_ONCE),
    ),
  );
}
