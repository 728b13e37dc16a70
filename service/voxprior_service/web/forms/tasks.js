// What can be done with a recording: each kind's options, in plain words. The first is the default.
import { ENROLEE } from "./people.js";

/** @param {string} name @param {string} label @param {Partial<Field>} rest @returns {Field} */
const check = (name, label, rest = {}) => ({ name, label, type: "check", ...rest });

/**
 * @param {string} name @param {string} label @param {[string, string][]} options
 * @param {Partial<Field>} rest @returns {Field}
 */
const choice = (name, label, options, rest = {}) => ({
  name,
  label,
  type: "choice",
  options,
  ...rest,
});

/**
 * @param {string} name @param {string} label @param {string} placeholder
 * @param {Partial<Field>} rest @returns {Field}
 */
function number(name, label, placeholder, rest = {}) {
  return { name, label, type: "number", limits: { placeholder, step: "any" }, ...rest };
}

/** @param {Field[]} fields */
const more = (...fields) => fields.map((field) => ({ ...field, more: true }));
/** @param {string} name */
const ifMethod = (name) => ({ when: (/** @type {Values} */ values) => values.method === name });
/** @param {string[]} ways */
const ifKept = (...ways) => ({ when: (/** @type {Values} */ it) => ways.includes(it.voices) });

/** @param {[string, string][]} options */
function method(...options) {
  const help = "The first is the most accurate. The others are there to compare with.";
  return choice("method", "Way of working", options, { help });
}

export const ATTENUATION = choice("max_attenuation_db", "Noise to remove", [
  ["40", "All of it"],
  ["20", "Most, keeping some atmosphere"],
  ["12", "Some, as for a transcriber"],
]);
/** @type {Field} */
const NOISE = {
  name: "noise",
  label: "A sample of the noise alone",
  type: "file",
  help: "A few seconds of the same place, with nobody talking.",
};
/** @type {Field} */
const VOICE_SAMPLE = {
  name: "keep_sample",
  label: "A sample of the voice",
  type: "file",
  required: true,
  help: "Five seconds or more of that person alone.",
};
const ENROLLED_VOICE = /** @type {[string, string]} */ (["enrolled", "Only somebody enrolled"]);
/** @type {Field} */
const CANDIDATES = { name: "candidates", label: "Look only for", type: "people", several: true };
const NAMED_CANDIDATES = { ...CANDIDATES, when: (/** @type {Values} */ it) => it.identify };
const THRESHOLD = number("threshold", "Score that a match needs", "Automatic", {
  help: "Higher lets fewer strangers through, and turns more of the right people away.",
});
const NETWORK = /** @type {[string, string]} */ (["learned", "Neural network"]);
const JOINT = /** @type {[string, string]} */ (["joint", "Network, then a model of the voice"]);
const CODEBOOK = /** @type {[string, string]} */ (["codebook", "No network (fastest)"]);

/** @typedef {{anybody: boolean, video: boolean}} Situation */
/** @type {Record<string, {about: string, fields: (situation: Situation) => Field[]}>} */
export const TASKS = {
  enhance: {
    about: "Removes the noise, and gives you a file to publish.",
    fields: ({ anybody, video }) => [
      ATTENUATION,
      choice(
        "voices",
        "Voices to keep",
        [
          ["", "Everybody"],
          ["main", "Only whoever talks longest"],
          ["sample", "Only the voice in a sample"],
          ...(anybody ? [ENROLLED_VOICE] : []),
        ],
        { unsent: true },
      ),
      { name: "keep", label: "Whose voice", type: "people", required: true, ...ifKept("enrolled") },
      { ...VOICE_SAMPLE, ...ifKept("sample") },
      check("dereverb", "Remove the room’s echo", ifMethod("learned")),
      check("level", "Even out loud and quiet voices"),
      choice("loudness", "Loudness", [
        ["", "As it is"],
        ["-16", "Podcast (−16 LUFS)"],
        ["-14", "Streaming (−14 LUFS)"],
        ["-23", "Broadcast (−23 LUFS)"],
      ]),
      choice(
        "format",
        "Save as",
        [
          ["wav", "WAV"],
          ["same", video ? "The same video, with clean sound" : "The same kind of file"],
          ["mp3", "MP3"],
          ["m4a", "M4A"],
          ["flac", "FLAC"],
          ["opus", "Opus"],
        ],
        { initial: video ? "same" : "wav" },
      ),
      ...more(
        number("bitrate", "Bit rate in kb/s", "No lower than the original", {
          when: ({ format }) => format !== "wav" && format !== "flac",
        }),
        check("identify", "Name the people who are enrolled", { when: () => anybody }),
        NAMED_CANDIDATES,
        { ...THRESHOLD, name: "keep_threshold", ...ifKept("enrolled", "sample") },
        NOISE,
        method(NETWORK, JOINT, CODEBOOK),
        choice(
          "noise_model",
          "Noise to expect",
          [
            ["tracked", "Any"],
            ["white", "Steady hiss"],
          ],
          ifMethod("joint"),
        ),
        number("iterations", "Rounds of refining", "3", ifMethod("joint")),
      ),
    ],
  },
  diarize: {
    about: "Tells the talkers apart. You can listen to each, and name them.",
    fields: ({ anybody }) => [
      number("talkers", "How many people talk", "Find out"),
      check("identify", "Name the people who are enrolled", {
        initial: anybody,
        when: () => anybody,
      }),
      ...more(
        number("min_talkers", "At least this many people", "1", { when: (it) => !it.talkers }),
        number("max_talkers", "At most this many people", "64", { when: (it) => !it.talkers }),
        NAMED_CANDIDATES,
      ),
    ],
  },
  identify: {
    about: "Compares the voice with everybody who is enrolled.",
    fields: () =>
      more(
        CANDIDATES,
        number("top", "Best matches to list", "5"),
        method(
          ["voiceprint", "Voiceprint"],
          ["joint", "A model of each voice (cannot tell a stranger)"],
          ["mfcc", "Classic features (cannot tell a stranger)"],
        ),
        { ...THRESHOLD, ...ifMethod("voiceprint") },
      ),
  },
  verify: {
    about: "Says whether one person talks here. A recorded or cloned voice can fool it.",
    fields: () => [
      { name: "speaker", label: "Who it should be", type: "people", required: true },
      ...more(THRESHOLD),
    ],
  },
  noise: {
    about: "Measures the noise under the speech: its level, its spectrum and how it changes.",
    fields: () =>
      more(
        number("full_scale_spl", "Sound pressure at full scale, in dB SPL", "Not known", {
          help: "If your recorder is calibrated, levels are then given as a meter would show them.",
        }),
        NOISE,
        method(NETWORK, CODEBOOK),
      ),
  },
  activity: {
    about: "Finds where anybody talks.",
    fields: () =>
      more(
        number("min_silence", "Shortest pause, in seconds", "0.5"),
        number("min_speech", "Shortest speech, in seconds", "0.2"),
        number("max_speech", "Split speech longer than, in seconds", "Never"),
        number("pad", "Margin at each end, in seconds", "0"),
        number("threshold", "Certainty that speech needs, from 0 to 1", "0.5"),
        method(NETWORK, JOINT),
      ),
  },
  enrol: {
    about: "Enrols the one person who talks here, so that later recordings can name them.",
    fields: () => [
      ENROLEE,
      ...more(
        number("start", "From, in seconds", "The start"),
        number("end", "To, in seconds", "The end"),
      ),
    ],
  },
};

/**
 * Only a recording that has several channels or tracks offers a choice of them.
 * @param {{input: {channels: number}, tracks: number} | null} file
 */
export function sourceFields(file) {
  const channels = file?.input.channels ?? 1;
  /** @param {number} count @param {(number: number) => string} name @returns {[string, string][]} */
  const numbered = (count, name) => Array.from({ length: count }, (_, n) => [`${n}`, name(n)]);
  const sides = numbered(channels, (n) =>
    channels === 2 ? ["Left", "Right"][n] : `Channel ${n + 1}`,
  );
  const tracks = numbered(file?.tracks ?? 1, (n) => `Track ${n + 1}`);
  return more(
    choice("channel", "Side to use", [["", "All together"], ...sides], {
      help: "A telephone call often has one person on each side.",
      when: () => channels > 1,
    }),
    choice("track", "Sound track to use", [["", "The one with speech"], ...tracks], {
      when: () => tracks.length > 1,
    }),
  );
}
