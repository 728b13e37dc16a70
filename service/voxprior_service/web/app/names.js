// What people are called today, whatever they were called when a job ran.
import { speakerPath } from "./api.js";
import { isUnderWay, need } from "./resources.js";
import { withQuery } from "./routes.js";

const DELETED = "_deleted";

/** @param {Speaker} speaker */
export const called = (speaker) => speaker.name || speaker.id;

/** @param {string} id @returns {Speaker | undefined} */
export const speakerOf = (id) => (id === DELETED ? undefined : need(speakerPath(id)).data);

/** @param {string} id */
export function nameOf(id) {
  const speaker = speakerOf(id);
  if (speaker) return called(speaker);
  return id === DELETED || need(speakerPath(id)).error?.status === 404 ? "a deleted person" : "…";
}

/** @param {Job} job @returns {Talker[]} */
export const talkersOf = (job) => (job.result.identification ?? job.result).talkers ?? [];

/**
 * A talker is whom the job matched, or whom they were enrolled as while that sample is kept.
 * @param {Job} job @param {Talker} talker
 */
export function whoIs(job, { talker, speaker }) {
  /** @type {Job[]} */
  const all = need(withQuery("v1/jobs", { source: job.id, limit: 1000 })).data?.items ?? [];
  const namings = all.filter((naming) => naming.talker === talker);
  const kept = namings.find(({ result }) => {
    const sample = result?.enrolments.at(-1)?.id;
    return sample && speakerOf(result.id)?.enrolments.some(({ id }) => id === sample);
  });
  /** @type {string | null} */
  const id = kept?.result.id ?? (speaker === DELETED ? null : speaker);
  return {
    id,
    name: id ? nameOf(id) : talker.replace("talker_", "Talker "),
    pending: namings.some(isUnderWay),
    failure: namings[0]?.error?.detail,
    warnings: kept?.result.warnings ?? [],
  };
}
