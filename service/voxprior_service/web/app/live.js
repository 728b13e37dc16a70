// Sends the microphone through the service as it is heard.
import { address } from "./api.js";
import { withMicrophone } from "./microphone.js";
import { change, draft, redraw, state } from "./state.js";

const HIGHEST_RATE = 48_000;
const MOST_UNSENT = 500_000; // bytes, some five seconds
const DRAW_MS = 100;
const FADE = 0.85; // of a meter's peak, in each block

/** Until it is stopped. @param {Action} action @param {FormData} options */
export function goLive(action, options) {
  return withMicrophone(async (stream) => {
    const context = await audioContext();
    const drawing = setInterval(redraw, DRAW_MS);
    try {
      await context.audioWorklet.addModule(new URL("live-worklet.js", import.meta.url));
      const node = new AudioWorkletNode(context, "live", {
        channelCount: 1,
        channelCountMode: "explicit",
      });
      context.createMediaStreamSource(stream).connect(node).connect(context.destination);
      options.set("rate", String(context.sampleRate));
      await converse(connect(options, action.key), node.port, stream);
    } finally {
      clearInterval(drawing);
      change(state, { live: null });
      context.close();
    }
  });
}

async function audioContext() {
  const context = new AudioContext();
  if (context.sampleRate <= HIGHEST_RATE) return context;
  await context.close();
  return new AudioContext({ sampleRate: HIGHEST_RATE });
}

/**
 * The key goes as a subprotocol, which keeps it out of addresses and logs.
 * @param {FormData} options @param {string | null} key
 */
function connect(options, key) {
  const query = new URLSearchParams([...options].map(([name, value]) => [name, String(value)]));
  const hex = [...(key ?? "")].map((letter) => letter.charCodeAt(0).toString(16)).join("");
  const protocols = ["voxprior", ...(key ? [`voxprior.key.${hex}`] : [])];
  const socket = new WebSocket(address(`v1/stream?${query}`).replace(/^http/, "ws"), protocols);
  socket.binaryType = "arraybuffer";
  return socket;
}

/** @param {WebSocket} socket @param {MessagePort} port @param {MediaStream} stream */
function converse(socket, port, stream) {
  const { promise, resolve, reject } = Promise.withResolvers();
  /** @type {Live} */
  const live = { speaking: false, noise: null, before: 0, after: 0, stop: () => resolve(null) };
  const fail = (/** @type {string} */ cause) => reject(new Error(cause));
  port.onmessage = ({ data }) => {
    if (socket.readyState !== WebSocket.OPEN) return;
    if (socket.bufferedAmount > MOST_UNSENT) fail("The connection is too slow for live sound.");
    live.before = peak(data, live.before);
    socket.send(data);
  };
  socket.onmessage = ({ data }) => {
    if (typeof data === "string") return note(live, JSON.parse(data));
    const samples = new Int16Array(data);
    live.after = peak(samples, live.after);
    if (draft("live").listen) port.postMessage(samples);
  };
  socket.onopen = () => (state.route.section === "live" ? change(state, { live }) : live.stop());
  socket.onclose = () => fail(live.warning ?? "The service does not answer for live sound.");
  stream.getTracks()[0].onended = () => fail("The microphone was disconnected.");
  return promise.finally(() => socket.close());
}

/** @param {Live} live @param {any} event */
function note(live, event) {
  if (event.type === "speech_start") change(live, { speaking: true, speaker: undefined });
  if (event.type === "speech_end") change(live, { speaking: false });
  if (event.type === "noise") change(live, { noise: event.level_dbfs });
  if (event.type === "speaker") change(live, { speaker: event.speaker, warning: undefined });
  if (event.type === "error") change(live, { warning: event.detail });
}

/** @param {Int16Array} samples @param {number} earlier */
function peak(samples, earlier) {
  return samples.reduce((most, it) => Math.max(most, Math.abs(it) / 32768), FADE * earlier);
}
