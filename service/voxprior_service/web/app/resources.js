// What the service holds. A view asks for what it needs, and is drawn again when that arrives.
import { address, jobPath, json, Problem, request } from "./api.js";
import { redraw, state } from "./state.js";

const PATIENCE_MS = 20_000;
const KEPT_MS = 120_000;
let frame = 0;

export function startFrame() {
  frame = performance.now();
}

/**
 * @param {string} path @param {boolean} file its data is then an address for the browser
 * @returns {Resource}
 */
export function need(path, file = false) {
  const resource = state.resources.get(path) ?? add(path, { file });
  resource.neededAt = performance.now();
  if (resource.stale && !resource.loading) load(path, resource);
  return resource;
}

/**
 * A player cannot send a key, so with one the file is fetched whole.
 * @param {string} path @returns {string | undefined}
 */
export function playable(path) {
  return state.key ? need(path, true).data : address(path);
}

/**
 * So that its page opens at once.
 * @param {Job} job
 */
export function remember(job) {
  if (!state.resources.has(jobPath(job.id))) add(jobPath(job.id), { data: job });
}

/** Something may have changed. Files never do. */
export function refresh() {
  for (const resource of state.resources.values()) resource.stale ||= !resource.file;
  redraw();
}

/** Follows jobs under way, tries again what failed for a passing reason, and drops the rest. */
export function poll() {
  for (const [path, resource] of state.resources) {
    if (resource.neededAt < frame - KEPT_MS) drop(path);
    else if (!resource.loading && (resource.error?.passing || unfinished(resource.data).length)) {
      resource.stale = true;
      redraw();
    }
  }
}

export function isCutOff() {
  return [...state.resources.values()].some((it) => it.neededAt >= frame && it.error?.passing);
}

export function forgetResources() {
  for (const path of state.resources.keys()) drop(path);
}

/** @param {Job} job */
export const isUnderWay = (job) => job.status === "queued" || job.status === "running";

/** @param {any} data @returns {string[]} */
function unfinished(data) {
  /** @type {Job[]} */
  const jobs = data?.items ?? (data ? [data] : []);
  return jobs.filter(isUnderWay).map((job) => job.id);
}

/** @param {string} path @param {Partial<Resource>} known */
function add(path, known) {
  const resource = { file: false, stale: true, loading: false, neededAt: frame - 1, ...known };
  state.resources.set(path, resource);
  return resource;
}

/** @param {string} path */
function drop(path) {
  const resource = state.resources.get(path);
  if (resource?.file && resource.data) URL.revokeObjectURL(resource.data);
  state.resources.delete(path);
}

/** @param {string} path @param {Resource} resource */
async function load(path, resource) {
  Object.assign(resource, { stale: false, loading: true });
  const awaited = unfinished(resource.data);
  try {
    const signal = resource.file ? undefined : AbortSignal.timeout(PATIENCE_MS);
    const reply = await request("GET", path, { key: state.key, signal });
    resource.data = resource.file ? URL.createObjectURL(reply) : await json(reply);
    resource.error = undefined;
    if (state.resources.get(path) !== resource) return; // the key has changed
    for (const item of resource.data.items ?? []) if (item.kind) remember(item);
    if (awaited.some((id) => !unfinished(resource.data).includes(id))) refresh();
  } catch (error) {
    resource.error = error instanceof Problem ? error : new Problem(0);
    if (!resource.error.passing) resource.data = undefined;
  }
  resource.loading = false;
  redraw();
}
