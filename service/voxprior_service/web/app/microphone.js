// Recording from the microphone.
import { act } from "./actions.js";
import { change, state } from "./state.js";

// The browser's own clean-up would change both the voice and the noise.
const AS_IT_IS = { noiseSuppression: false, echoCancellation: false, autoGainControl: false };

/** @template Found @param {(stream: MediaStream) => Promise<Found>} use */
export async function withMicrophone(use) {
  if (!navigator.mediaDevices) throw new Error("Browsers record only on HTTPS or localhost.");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: AS_IT_IS }).catch((error) => {
    throw new Error(`The microphone cannot be used: ${error.message}`);
  });
  try {
    return await use(stream);
  } finally {
    for (const track of stream.getTracks()) track.stop();
  }
}

/** @param {(file: File) => void} deliver */
export function record(deliver) {
  act("microphone", async () => {
    const file = await withMicrophone(capture).finally(() => change(state, { microphone: null }));
    if (file) deliver(file);
  });
}

/** @param {MediaStream} stream @returns {Promise<File | null>} */
function capture(stream) {
  const recorder = new MediaRecorder(stream, { audioBitsPerSecond: 128_000 });
  const started = new Date();
  const parts = /** @type {Blob[]} */ ([]);
  let keep = true; // also if the microphone is unplugged
  const microphone = {
    seconds: 0,
    stop(/** @type {boolean} */ wanted) {
      keep = wanted;
      recorder.stop();
    },
  };
  recorder.ondataavailable = ({ data }) => {
    parts.push(data);
    change(microphone, { seconds: (Date.now() - started.getTime()) / 1000 });
  };
  recorder.start(500);
  change(state, { microphone });
  return new Promise((resolve) => {
    const time = started.toLocaleString("sv").replaceAll(":", "."); // Swedish dates are ISO's
    recorder.onstop = () => {
      const ending = /webm|ogg|mp4/.exec(parts[0]?.type) ?? "webm";
      resolve(keep ? new File(parts, `Recording ${time}.${ending}`) : null);
    };
  });
}
