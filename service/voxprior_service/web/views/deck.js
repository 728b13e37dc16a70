// Listening: before and after on one clock, with the picture if there is one.
import { h } from "../app/dom.js";
import { join, markBroken, pause, play } from "../app/player.js";
import { need, playable } from "../app/resources.js";
import { change, state } from "../app/state.js";
import { clock } from "../app/words.js";
import { alert, button } from "./parts.js";
import { lanesOf, timeline } from "./timeline.js";

/** @param {Job} job @param {Job | undefined} recording */
export function deck(job, recording) {
  if (!job.links.plot) return null;
  const { player } = state;
  const { seconds, track } = job.result.input;
  const original = recording?.result?.input.track === track ? recording?.links.preview : undefined;
  const cleaned = job.links.audio && (job.links.preview ?? job.links.audio);
  const after = Boolean(cleaned) && (player.after || !original);
  const heard = after ? cleaned : original;
  const video = recording?.result?.video && recording.links.original;
  const pictures = [
    spectrogram(job, "input", cleaned ? "Before" : "Sound"),
    cleaned && spectrogram(job, "enhanced", "After"),
  ];
  return h(
    "section.card.deck",
    { "aria-label": "Player" },
    video && picture(video),
    [original, cleaned].map((path) => path && synced("audio", path, path !== heard)),
    heard && transport(heard, seconds, original && cleaned && sides(after)),
    timeline(seconds, [pictures, lanesOf(job)], Boolean(heard)),
  );
}

/** @param {string} tag @param {string} path @param {boolean} muted */
function synced(tag, path, muted) {
  const src = playable(path);
  const events = { onloadedmetadata: join, onerror: () => markBroken(path) };
  if (!src || state.player.broken.has(path)) return null;
  return h(tag, { key: path, src, muted, playsinline: true, "data-synced": true, ...events });
}

/** @param {string} path */
function picture(path) {
  if (state.player.broken.has(path)) {
    return h("p.help", {}, "This browser cannot show this kind of video. Its sound still plays.");
  }
  const video = synced("video", path, true);
  if (!video) return h("p.help", {}, "Fetching the video…");
  video.props.onloadeddata = (/** @type {any} */ event) => {
    if (!event.target.videoWidth) markBroken(path);
  };
  return video;
}

/** @param {string} heard @param {number} seconds @param {View} choice */
function transport(heard, seconds, choice) {
  const { playing, time, broken } = state.player;
  const retry = () => change(state.player, { broken: new Set() });
  const error = state.key ? need(heard, true).error : undefined;
  if (error) return alert(error.message);
  if (broken.has(heard)) {
    return h(
      "div.buttons",
      {},
      alert("The sound could not be played."),
      button("Try again", retry),
    );
  }
  return h(
    "div.buttons",
    {},
    playable(heard)
      ? button(playing ? "Pause" : "Play", playing ? pause : play, { class: "primary play" })
      : h("span.help", {}, "Fetching the sound…"),
    choice,
    h("span.time", {}, `${clock(time)} / ${clock(seconds)}`),
  );
}

/** @param {boolean} after */
function sides(after) {
  const chips = ["Before", "After"].map((text) => {
    const own = text === "After";
    const onchange = () => change(state.player, { after: own });
    const radio = h("input", { type: "radio", name: "side", checked: own === after, onchange });
    return h("label.chip", {}, radio, text);
  });
  return h("div.chips", { role: "radiogroup", "aria-label": "Listen to" }, chips);
}

/** @param {Job} job @param {string} name @param {string} label */
function spectrogram(job, name, label) {
  const { data: src } = need(`${job.links.self}/spectrograms/${name}`, true);
  const image = src && h("img", { src, alt: `${label}: a spectrogram` });
  return h("div.lane.spectrogram", { key: name }, image, h("span", {}, label));
}
