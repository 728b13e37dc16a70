// Numbers and times, as people read them.

/** @type {Record<string, string>} */
export const KINDS = {
  enhance: "Clean up",
  diarize: "Who spoke when",
  identify: "Who is this?",
  verify: "Check a voice",
  noise: "Measure the noise",
  activity: "Find the speech",
  enrol: "Remember this voice",
  recording: "Upload",
};

/** @param {number} seconds */
export function clock(seconds) {
  const text = new Date(1000 * Math.floor(seconds)).toISOString().slice(11, 19);
  return text.replace(/^00:0?|^0/, "");
}

/** @param {number} seconds */
export const duration = (seconds) => (seconds < 60 ? `${seconds.toFixed(1)} s` : clock(seconds));

/** @param {number | null} value @param {string} [unit] */
export function level(value, unit = "") {
  return value === null ? "none" : `${value.toFixed(1).replace("-", "−")} ${unit}`.trim();
}

/** @param {number} count */
export function bytes(count) {
  return count < 1e6 ? `${Math.ceil(count / 1e3)} kB` : `${(count / 1e6).toFixed(1)} MB`;
}

/** @param {number} share */
export const percent = (share) => `${Math.round(100 * share)} %`;

/** @param {string} timestamp */
export function moment(timestamp) {
  return new Date(timestamp).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

/** @param {number} count @param {string} noun */
export const several = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string[]} parts */
export const listed = (parts) => new Intl.ListFormat("en-GB").format(parts);

/** @param {Job} job */
export const titleOf = (job) => job.filename || "Untitled";

/** @param {Job} job */
export const stemOf = (job) => titleOf(job).replace(/(.)\.[^.]*$/, "$1");
