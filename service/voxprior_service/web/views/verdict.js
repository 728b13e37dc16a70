// What a job found, in one line.
import { nameOf, talkersOf, whoIs } from "../app/names.js";
import { duration, level, listed, several } from "../app/words.js";

const TOO_LITTLE = "Too little speech to tell";
const MOST_NAMES = 4;

/** @type {Record<string, (job: Job) => string>} */
const VERDICTS = {
  enhance({ result }) {
    if (result.keep) return "Cleaned up, keeping one voice";
    return result.segments.length ? "Cleaned up" : "Cleaned up, with no speech found";
  },
  diarize: cast,
  identify(job) {
    const { decision } = job.result;
    if (decision === "not_enough_speech") return TOO_LITTLE;
    const talkers = talkersOf(job);
    if (talkers.length > 1) return cast(job);
    const id = talkers.length ? whoIs(job, talkers[0]).id : job.result.speaker;
    return id ? `This is ${nameOf(id)}` : "Nobody who is enrolled";
  },
  verify({ result: { decision, speaker } }) {
    if (decision === "not_enough_speech") return TOO_LITTLE;
    const name = speaker ? nameOf(speaker) : "that person";
    return decision === "accepted" ? `Yes, ${name} talks here` : `No, this is not ${name}`;
  },
  noise({ result }) {
    if (result.level_dbfs === null) return "No noise at all";
    return `Noise at ${level(result.level_a, result.full_scale_spl === null ? "dBFS(A)" : "dB(A)")}`;
  },
  activity({ result: { segments, speech_seconds } }) {
    if (!segments.length) return "No speech";
    return `${duration(speech_seconds)} of speech, in ${several(segments.length, "part")}`;
  },
  enrol: ({ result }) => `Enrolled ${nameOf(result.id)}`,
};

/** @param {Job} job one that succeeded */
export function verdict(job) {
  return (job.result && VERDICTS[job.kind]?.(job)) ?? "Done";
}

/** @param {Job} job */
function cast(job) {
  const people = talkersOf(job).map((talker) => whoIs(job, talker));
  const names = [...new Map(people.flatMap(({ id, name }) => (id ? [[id, name]] : []))).values()];
  const count = names.length + people.filter(({ id }) => !id).length;
  const talk = ["Nobody talks", "One person talks"][count] ?? `${count} people talk`;
  const shown = names.slice(0, MOST_NAMES);
  const others = count > shown.length ? [several(count - shown.length, "other")] : [];
  return shown.length ? `${talk}: ${listed([...shown, ...others])}` : talk;
}
