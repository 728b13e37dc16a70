// What each button does.
import { call, localUrl, read, runJob } from "./api.js";
import { $, element } from "./dom.js";
import { candidateTable, noiseCharts, spectrogram, timeline } from "./figures.js";
import * as player from "./player.js";
import { recording, setUpSource } from "./source.js";

const TOO_SHORT = "Not enough speech to tell";
const speakerPath = (id) => `v1/speakers/${encodeURIComponent(id)}`;
const decibels = (value, unit) => (value === null ? "none" : `${value.toFixed(1)} ${unit}`);
let running = new AbortController();

function showError(error) {
  if (error.name === "AbortError") return;
  $("error").textContent = error.message;
  $("error").hidden = false;
  $("error").scrollIntoView({ block: "nearest" });
}

function show(headline, summary, warnings, ...figures) {
  player.unload();
  $("headline").textContent = headline;
  $("summary").textContent = summary;
  $("warnings").replaceChildren(...warnings.map(({ message }) => element("li", {}, message)));
  $("figures").replaceChildren(...figures);
  $("headline").scrollIntoView({ block: "nearest" });
}

/** Run `work` in place of whatever was running, with progress, cancelling and errors seen to. */
async function act(doing, work) {
  running.abort();
  const { signal } = (running = new AbortController());
  const onProgress = (job) => {
    $("doing").textContent = job.status === "queued" ? "Waiting for a worker" : doing;
    $("progress").value = job.progress;
  };
  $("error").hidden = true;
  $("doing").textContent = "Uploading";
  $("progress").removeAttribute("value");
  $("working").hidden = false;
  try {
    const common = { audio: recording(), channel: $("channel").value };
    await work((route, fields) => runJob(route, { ...common, ...fields }, signal, onProgress), signal);
  } catch (error) {
    showError(error);
  }
  if (running.signal === signal) $("working").hidden = true;
}

const enhance = () =>
  act("Enhancing", async (run, signal) => {
    const file = recording();
    const method = $("method").value;
    // `joint` would name one of the speakers even for a stranger.
    const identify = $("speakers").children.length > 0 && method !== "joint";
    const { result, links } = await run("v1/enhance", { method, identify });
    const noise = (await run("v1/noise")).result;
    const paths = [links.audio, `${links.self}/spectrograms/input`, `${links.self}/spectrograms/enhanced`];
    const [audio, before, after] = await Promise.all(paths.map((path) => localUrl(path, signal)));
    show(
      `Enhanced ${file.name}`,
      `Speech to noise in the original: ${decibels(result.snr_db, "dB")}. Noise level: ${decibels(noise.level_dbfs, "dBFS")}.`,
      result.warnings,
      spectrogram("Original", before, result.input),
      spectrogram("Enhanced", after, result.input),
      timeline(result, identify),
      noiseCharts(noise),
    );
    player.load(URL.createObjectURL(file), audio, file.name);
  });

const identify = () =>
  act("Identifying", async (run) => {
    const { result } = await run("v1/identify");
    const headlines = { identified: `This is ${result.speaker}`, unknown: "Nobody who is enrolled" };
    show(
      headlines[result.decision] ?? TOO_SHORT,
      `${result.speech_seconds.toFixed(1)} s of speech. A name needs a score of ${result.threshold.toFixed(1)}.`,
      result.warnings,
      timeline(result, true),
      candidateTable(result.candidates),
    );
  });

const verify = (speaker) =>
  act("Verifying", async (run) => {
    const { result } = await run("v1/verify", { speaker });
    const headlines = { accepted: `Accepted as ${speaker}`, rejected: `Rejected: not ${speaker}` };
    const score = result.score === null ? "" : `Score ${result.score.toFixed(1)}, threshold ${result.threshold.toFixed(1)}. `;
    show(headlines[result.decision] ?? TOO_SHORT, `${score}A replayed or cloned voice can match too.`, result.warnings);
  });

const enrol = (id, name) =>
  act("Enrolling", async (run) => {
    const { result } = await run(`${speakerPath(id)}/enrolments`, { name });
    show(`Enrolled ${result.id}`, `${result.speech_seconds.toFixed(1)} s of speech in all.`, result.warnings);
    $("enrol").reset();
    await listSpeakers();
  });

async function forget(id) {
  if (!confirm(`Delete ${id}, with their speech? This cannot be undone.`)) return;
  await call(speakerPath(id), { method: "DELETE" });
  await listSpeakers();
  $("speaker-id").focus();
}

function speakerRow({ id, name, speech_seconds }) {
  const button = (text, onclick) => element("button", { type: "button", ariaLabel: `${text} ${id}`, onclick }, text);
  const about = element("small", {}, `${name ? `${name}, ` : ""}${speech_seconds.toFixed(0)} s of speech`);
  const actions = [button("Verify", () => verify(id)), button("Delete", () => forget(id).catch(showError))];
  return element("li", {}, element("div", {}, id, about), ...actions);
}

async function listSpeakers(after) {
  const { items, next } = await read(`v1/speakers?limit=50${after ? `&after=${encodeURIComponent(after)}` : ""}`);
  $("speakers")[after ? "append" : "replaceChildren"](...items.map(speakerRow));
  $("nobody").hidden = $("speakers").children.length > 0;
  $("more").hidden = !next;
  $("more").onclick = () => listSpeakers(next).catch(showError);
}

setUpSource(showError);
$("enhance").onclick = enhance;
$("identify").onclick = identify;
$("cancel").onclick = () => running.abort();
$("enrol").onsubmit = (event) => {
  event.preventDefault();
  enrol($("speaker-id").value.trim(), $("speaker-name").value);
};
listSpeakers().catch(showError);
